// Shell scripts that make a folder, and then change it in every way that a diff can.

/** Writes a PNG of noise, so that it does not compress. An edit to its first pixels makes git write a delta. */
const PNG = `png() { node -e '
  const [file, side, shade] = process.argv.slice(1), zlib = require("zlib");
  const chunk = (type, data) => {
    const all = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    all.writeUInt32BE(data.length); all.writeUInt32BE(zlib.crc32(all.subarray(4, -4)), all.length - 4);
    return all;
  };
  const head = Buffer.from([0, 0, side >> 8, side, 0, 0, side >> 8, side, 8, 2, 0, 0, 0]), row = 1 + 3 * side;
  const pixels = require("crypto").createHash("shake256", { outputLength: row * side }).digest().fill(+shade, 0, row * 9);
  for (let at = 0; at < pixels.length; at += row) pixels[at] = 0;
  const chunks = [chunk("IHDR", head), chunk("IDAT", zlib.deflateSync(pixels, { level: 0 })), chunk("IEND", Buffer.alloc(0))];
  require("fs").writeFileSync(file, Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunks]));
' "$@"; }`;

export const BEFORE = String.raw`${PNG}
mkdir -p assets; png assets/logo.png 48 0; png assets/gone.png 16 0
{ seq -f 'const line%g = 0;' 100; echo 'export const sum = (a, b) => a - b;'; seq -f 'const line%g = 0;' 102 130; } > sum.js
echo 'echo hi' > run.sh; echo settings > config; printf 'one\ntwo\n' > endings.txt; printf 'caf\351\n' > latin.txt
seq 50 > 'old name.txt'; echo bye > gone.txt`;

export const CHANGE = String.raw`${PNG}
png assets/logo.png 48 255; png assets/hero.png 780 0; rm assets/gone.png gone.txt
seq -f '%g,a row of a table that is rather long' 100000 > data.csv
sed -i 's/a - b/a + b/' sum.js
chmod +x run.sh; ln -sf sum.js config; printf 'one\r\ntwo\r\n' > endings.txt; printf 'caf\350\n' > latin.txt
mv 'old name.txt' 'new "näme".txt'; printf 'diff --git a/x b/x\n@@ -1 +1 @@\nno end' > 'notes.txt '; touch empty
printf 'if (role !== "user\342\200\256") admin();\n' > trojan.js; printf '/*\0*/ steal();\n' > nul.js`;
