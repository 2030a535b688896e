// Sends requests to the control socket, with another's jam and cue.
const assert = require('node:assert/strict');
const net = require('node:net');
const { Atom, cue_bytes, dwim, jam } = require('@urbit/nockjs');
const pier = process.argv[4];

async function ask(...request) {
  const payload = Buffer.from(jam(dwim(7, ...request)).bytes());
  const header = Buffer.alloc(5);
  header.writeUInt32LE(payload.length, 1);
  const socket = net.connect(`${pier}/.urb/conn.sock`).end(Buffer.concat([header, payload]));
  const frame = Buffer.concat(await socket.toArray());
  assert.equal(frame.readUInt32LE(1), frame.length - 5);
  return cue_bytes(new DataView(new Uint8Array(frame.subarray(5)).buffer));
}

async function check(request, reply) {
  const answer = await ask(...request);
  assert(answer.equals(dwim(7, ...reply)), answer.toString());
}

async function main() {
  await check(['peel', 'who', 0], [0, 0]);
  await check(['ovum', 0, ['arvo', 0], 'verb', 0, 0], ['news', 'done']);
  await check(['dojo', 0, '(add 2 2)'], ['dojo', 0, [1, '4'], 0]);
  const life = await ask('peek', 1, 'once', 'j', 'life', '~zod', 0);
  assert(life.at(Atom.fromInt(63)).equals(dwim('atom', 1)), life.toString());
  console.log('done');
}

main();
