task: |
  Support path parameters, as in `app.get('/books/:id', handler)`:
  - A parameter matches one non-empty segment. Handlers get the values, percent-decoded, in `request.params` (a plain
    object, empty if the route has none).
  - When several routes match, the one with a literal at the first segment where one has a literal and the other a
    parameter wins, whatever the order of registration.
  - Malformed percent-encoding in a parameter gives status 400. Errors thrown by handlers must still give 500.
files:
  router.js: |
    class Router {
      #routes = [];

      add(pattern, handler) {
        this.#routes.push({ pattern, handler });
      }

      find(path) {
        return this.#routes.find((route) => route.pattern === path);
      }
    }

    module.exports = { Router };
  app.js: |
    const { Router } = require('./router');

    class App {
      #router = new Router();

      get(pattern, handler) {
        this.#router.add(pattern, handler);
      }

      handle(url) {
        const [path] = url.split('?');
        const route = this.#router.find(path);
        if (!route) return { status: 404 };
        try {
          return { status: 200, body: route.handler({ path }) };
        } catch {
          return { status: 500 };
        }
      }
    }

    module.exports = { App };
check: node --test hidden.test.js
tests:
  hidden.test.js: |
    const assert = require('node:assert/strict');
    const { test } = require('node:test');
    const { App } = require('./app');

    const patterns = ['/:shelf/top/all', '/books/:id/:part', '/books/:id', '/books/new'];
    for (const order of [patterns, [...patterns].reverse()]) {
      test(`routes starting with ${order[0]}`, () => {
        const app = new App();
        for (const pattern of order) app.get(pattern, (request) => [pattern, { ...request.params }]);
        const body = (url) => app.handle(url).body;
        assert.deepEqual(body('/books/new'), ['/books/new', {}]);
        assert.deepEqual(body('/books/a%2Fb%2520?x=1'), ['/books/:id', { id: 'a/b%20' }]);
        assert.deepEqual(body('/books/top/all'), ['/books/:id/:part', { id: 'top', part: 'all' }]);
        assert.deepEqual(body('/maps/top/all'), ['/:shelf/top/all', { shelf: 'maps' }]);
        for (const url of ['/books', '/books/', '/books/1/2/3']) assert.equal(app.handle(url).status, 404);
        assert.equal(app.handle('/books/%zz').status, 400);
      });
    }

    test('a URIError from a handler is a server error', () => {
      const app = new App();
      app.get('/:id', () => decodeURIComponent('%'));
      assert.equal(app.handle('/1').status, 500);
    });
solution:
  router.js: |
    class Router {
      #routes = [];

      add(pattern, handler) {
        const parts = pattern.split('/');
        const rank = parts.map((part) => (part.startsWith(':') ? '1' : '0')).join('');
        this.#routes.push({ parts, rank, handler });
        this.#routes.sort((a, b) => a.rank.localeCompare(b.rank));
      }

      find(path) {
        const segments = path.split('/');
        const fits = (part, i) => (part.startsWith(':') ? segments[i] !== '' : segments[i] === part);
        const route = this.#routes.find(({ parts }) => parts.length === segments.length && parts.every(fits));
        if (!route) return undefined;
        const params = {};
        route.parts.forEach((part, i) => {
          if (part.startsWith(':')) params[part.slice(1)] = decodeURIComponent(segments[i]);
        });
        return { handler: route.handler, params };
      }
    }

    module.exports = { Router };
  app.js: |
    const { Router } = require('./router');

    class App {
      #router = new Router();

      get(pattern, handler) {
        this.#router.add(pattern, handler);
      }

      handle(url) {
        const [path] = url.split('?');
        let route;
        try {
          route = this.#router.find(path);
        } catch {
          return { status: 400 };
        }
        if (!route) return { status: 404 };
        try {
          return { status: 200, body: route.handler({ path, params: route.params }) };
        } catch {
          return { status: 500 };
        }
      }
    }

    module.exports = { App };
