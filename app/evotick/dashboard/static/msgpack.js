// As much of MessagePack as telemetry uses: no extension types, and only maps of short text to send.

const NUMBERS = {
  0xca: ["getFloat32", 4],
  0xcb: ["getFloat64", 8],
  0xcc: ["getUint8", 1],
  0xcd: ["getUint16", 2],
  0xce: ["getUint32", 4],
  0xcf: ["getBigUint64", 8],
  0xd0: ["getInt8", 1],
  0xd1: ["getInt16", 2],
  0xd2: ["getInt32", 4],
  0xd3: ["getBigInt64", 8],
};
// What follows each of these tags, and the tag of the number type that gives its length.
const SIZED = {
  0xc4: ["bytes", 0xcc],
  0xc5: ["bytes", 0xcd],
  0xc6: ["bytes", 0xce],
  0xd9: ["text", 0xcc],
  0xda: ["text", 0xcd],
  0xdb: ["text", 0xce],
  0xdc: ["list", 0xcd],
  0xdd: ["list", 0xce],
  0xde: ["map", 0xcd],
  0xdf: ["map", 0xce],
};
const CONSTANTS = { 0xc0: null, 0xc2: false, 0xc3: true };
const utf8 = new TextDecoder();

class Reader {
  constructor(buffer) {
    this.view = new DataView(buffer);
    this.offset = 0;
  }

  value() {
    const tag = this.number(0xcc);
    if (tag < 0x80) return tag;
    if (tag < 0x90) return this.map(tag & 0x0f);
    if (tag < 0xa0) return this.list(tag & 0x0f);
    if (tag < 0xc0) return this.text(tag & 0x1f);
    if (tag >= 0xe0) return tag - 0x100;
    if (tag in CONSTANTS) return CONSTANTS[tag];
    if (tag in NUMBERS) return this.number(tag);
    if (tag in SIZED) return this[SIZED[tag][0]](this.number(SIZED[tag][1]));
    throw new Error(`unsupported MessagePack tag ${tag}`);
  }

  number(tag) {
    const [getter, size] = NUMBERS[tag];
    this.offset += size;
    return Number(this.view[getter](this.offset - size));
  }

  bytes(size) {
    this.offset += size;
    return new Uint8Array(this.view.buffer, this.offset - size, size);
  }

  text(size) {
    return utf8.decode(this.bytes(size));
  }

  list(size) {
    return Array.from({ length: size }, () => this.value());
  }

  map(size) {
    const map = Object.create(null); // A channel may be called "constructor" or "__proto__".
    for (let count = 0; count < size; count++) map[this.value()] = this.value();
    return map;
  }
}

export function decode(buffer) {
  return new Reader(buffer).value();
}

export function encodeTextMap(map) {
  const entries = Object.entries(map);
  const texts = entries.flat().map((text) => new TextEncoder().encode(text).slice(0, 255));
  return Uint8Array.from([0x80 | entries.length, ...texts.flatMap((text) => [0xd9, text.length, ...text])]);
}
