task: |
  When a `once` listener fires, the listener registered after it is skipped. Fix that, and anything else in emitter.js
  that breaks the contract in the comment at its top.
files:
  emitter.js: |
    // emit() calls, in order, the listeners that were registered when it began.
    // A once() listener runs at most once, even if it throws or an event is emitted from inside a listener.
    // off() removes the earliest registration of a function, made by on() or once(); with none, it does nothing.
    class Emitter {
      #entries = [];

      on(event, listener) {
        this.#entries.push({ event, listener, once: false });
      }

      once(event, listener) {
        this.#entries.push({ event, listener, once: true });
      }

      off(event, listener) {
        const index = this.#entries.findIndex((entry) => entry.event === event && entry.listener === listener);
        this.#entries.splice(index, 1);
      }

      emit(event, ...args) {
        for (const entry of this.#entries) {
          if (entry.event !== event) continue;
          entry.listener(...args);
          if (entry.once) this.off(event, entry.listener);
        }
      }
    }

    module.exports = { Emitter };
check: node --test hidden.test.js
tests:
  hidden.test.js: |
    const assert = require('node:assert/strict');
    const { test } = require('node:test');
    const { Emitter } = require('./emitter');

    function scenario(name, expected, run) {
      test(name, () => {
        const log = [];
        run(new Emitter(), (label) => () => log.push(label));
        assert.equal(log.join(''), expected);
      });
    }

    scenario('once does not skip its neighbour', 'abb', (bus, say) => {
      bus.once('x', say('a'));
      bus.on('x', say('b'));
      bus.emit('x');
      bus.emit('x');
    });

    scenario('off with an unknown listener', 'a', (bus, say) => {
      bus.on('x', say('a'));
      bus.off('x', say('b'));
      bus.emit('x');
    });

    scenario('changes wait for the next emit', 'a', (bus, say) => {
      const a = say('a');
      bus.on('x', () => { bus.off('x', a); bus.on('x', say('b')); });
      bus.on('x', a);
      bus.emit('x');
    });

    scenario('nested emit', 'a', (bus, say) => {
      bus.once('x', () => bus.emit('x'));
      bus.once('x', say('a'));
      bus.emit('x');
    });

    scenario('one function under both on and once', 'aaaa', (bus, say) => {
      const a = say('a');
      bus.on('x', a);
      bus.once('x', a);
      for (let i = 0; i < 3; i++) bus.emit('x');
    });
solution:
  emitter.js: |
    // emit() calls, in order, the listeners that were registered when it began.
    // A once() listener runs at most once, even if it throws or an event is emitted from inside a listener.
    // off() removes the earliest registration of a function, made by on() or once(); with none, it does nothing.
    class Emitter {
      #entries = [];

      on(event, listener) {
        this.#entries.push({ event, listener, once: false });
      }

      once(event, listener) {
        this.#entries.push({ event, listener, once: true });
      }

      off(event, listener) {
        const index = this.#entries.findIndex((entry) => entry.event === event && entry.listener === listener);
        if (index !== -1) this.#entries.splice(index, 1);
      }

      emit(event, ...args) {
        for (const entry of [...this.#entries]) {
          if (entry.event !== event || entry.spent) continue;
          if (entry.once) {
            entry.spent = true;
            this.#entries = this.#entries.filter((other) => other !== entry);
          }
          entry.listener(...args);
        }
      }
    }

    module.exports = { Emitter };
