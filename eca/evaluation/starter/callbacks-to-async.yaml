task: |
  Convert `readJson` and `loadTheme` from callbacks to `async` functions: same names and arguments, minus the callback.
  Results and errors must stay the same. The `disk` object comes from elsewhere and keeps its callback interface.
files:
  json.js: |
    // disk.read(name, callback) calls back with (error, text).
    function readJson(disk, name, callback) {
      disk.read(name, (error, text) => {
        if (error) return callback(error);
        let value;
        try {
          value = JSON.parse(text);
        } catch {
          return callback(new Error(`${name} is not valid JSON`));
        }
        callback(null, value);
      });
    }

    module.exports = { readJson };
  theme.js: |
    const { readJson } = require('./json');

    function loadTheme(disk, name, callback) {
      readJson(disk, `${name}.json`, (error, theme) => {
        if (error) return callback(error);
        readJson(disk, `${name}.local.json`, (localError, local) => {
          if (localError && localError.code !== 'ENOENT') return callback(localError);
          callback(null, { ...theme, ...local });
        });
      });
    }

    module.exports = { loadTheme };
check: node --test hidden.test.js
tests:
  hidden.test.js: |
    const assert = require('node:assert/strict');
    const { test } = require('node:test');
    const { readJson } = require('./json');
    const { loadTheme } = require('./theme');

    const missing = Object.assign(new Error('missing'), { code: 'ENOENT' });
    const disk = (files) => ({
      files,
      read(name, callback) {
        const text = this.files[name];
        queueMicrotask(() => (text === undefined ? callback(missing) : callback(null, text)));
      },
    });

    test('both are async functions', () => {
      for (const fn of [readJson, loadTheme]) assert.equal(fn.constructor.name, 'AsyncFunction');
    });

    test('results', async () => {
      const base = { 't.json': '{"a":1,"b":2}' };
      assert.deepEqual(await readJson(disk(base), 't.json'), { a: 1, b: 2 });
      assert.deepEqual(await loadTheme(disk(base), 't'), { a: 1, b: 2 });
      assert.deepEqual(await loadTheme(disk({ ...base, 't.local.json': '{"b":3}' }), 't'), { a: 1, b: 3 });
    });

    test('errors', async () => {
      await assert.rejects(loadTheme(disk({}), 't'), (error) => error === missing);
      const broken = disk({ 't.json': '{}', 't.local.json': '{' });
      await assert.rejects(loadTheme(broken, 't'), { message: 't.local.json is not valid JSON' });
    });
solution:
  json.js: |
    async function readJson(disk, name) {
      const text = await new Promise((resolve, reject) => {
        disk.read(name, (error, result) => (error ? reject(error) : resolve(result)));
      });
      try {
        return JSON.parse(text);
      } catch {
        throw new Error(`${name} is not valid JSON`);
      }
    }

    module.exports = { readJson };
  theme.js: |
    const { readJson } = require('./json');

    async function loadTheme(disk, name) {
      const theme = await readJson(disk, `${name}.json`);
      const local = await readJson(disk, `${name}.local.json`).catch((error) => {
        if (error.code !== 'ENOENT') throw error;
      });
      return { ...theme, ...local };
    }

    module.exports = { loadTheme };
