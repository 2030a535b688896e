// Pokes, subscribes to and scries the agent in echo.hoon.
const assert = require('node:assert/strict');
const { Urbit } = require('@urbit/http-api');
const [url, code] = process.argv.slice(2);

async function main() {
  // The library's own login throws on a good one.
  const login = await fetch(`${url}/~/login`, { method: 'POST', body: `password=${code}` });
  const api = new Urbit(url);
  api.cookie = login.headers.get('set-cookie').split(';')[0];
  api.ship = 'zod';

  const { promise: fact, resolve } = deferred();
  await api.poke({ app: 'echo', mark: 'json', json: 'first' });
  await api.subscribe({ app: 'echo', path: '/all', event: resolve });
  const sent = { text: 'héllo', list: [1, 2] };
  await api.poke({ app: 'echo', mark: 'json', json: sent });
  assert.deepEqual(await fact, sent);
  assert.deepEqual(await api.scry({ app: 'echo', path: '/last' }), sent);
  await api.delete();
  console.log('done');
  process.exit(0);
}

function deferred() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}

setTimeout(() => assert.fail('no answer came'), 120_000);
main();
