// Prints the report of the WebAssembly build of `hashes`, whose path is the argument.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const start = instance.exports.hashes() >>> 0;
const memory = new Uint8Array(instance.exports.memory.buffer);
process.stdout.write(memory.subarray(start, memory.indexOf(0, start)));
