import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { DiffFile } from "../../protocol/api/diff-files.ts";
import { messageOf } from "../../protocol/errors.ts";
import { size } from "../../protocol/quantities.ts";
import { useRead } from "../state/query.ts";
import { dataUrlOf } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import type { Bytes } from "./patch/binary.ts";
import { type DiffSource, readBinarySides } from "./source.ts";

/** SVG is text, and is reviewed as text. */
const RASTER = /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i;

type Picture = { readonly url: string; readonly size: number } | { readonly problem: string };
type Pictures = Partial<Record<"Before" | "After", Picture>>;

export function isImage(path: string): boolean {
  return RASTER.test(path);
}

export function Images({ source, file }: { source: DiffSource; file: DiffFile }): JSX.Element {
  const pictures = useRead(["diff images", file.id], () => readPictures(source, file), { staleTime: "static" });
  return (
    <Loaded query={pictures}>
      {(sides) => (
        <div class="images">
          {Object.entries(sides).map(([side, picture]) => (
            <Figure key={side} side={side} picture={picture} />
          ))}
        </div>
      )}
    </Loaded>
  );
}

function Figure({ side, picture }: { side: string; picture: Picture }): JSX.Element {
  const [detail, setDetail] = useState("");
  return (
    <figure class={side.toLowerCase()}>
      {"url" in picture && (
        <img
          src={picture.url}
          alt={side}
          onLoad={({ currentTarget: image }) => setDetail(`${image.naturalWidth} × ${image.naturalHeight}`)}
          onError={() => setDetail("not an image that this browser can show")}
        />
      )}
      <figcaption>
        {[side, "url" in picture ? size(picture.size) : picture.problem, detail].filter(Boolean).join(" · ")}
      </figcaption>
    </figure>
  );
}

async function readPictures(source: DiffSource, file: DiffFile): Promise<Pictures> {
  const { before, after } = await readBinarySides(source, file);
  const [Before, After] = await Promise.all([before, after].map((side) => side && pictureOf(side)));
  return { ...(Before && { Before }), ...(After && { After }) };
}

/** The browser tells the format from the bytes. */
async function pictureOf(decoding: Promise<Bytes>): Promise<Picture> {
  try {
    const bytes = await decoding;
    return { url: await dataUrlOf(new Blob([bytes], { type: "image/png" })), size: bytes.length };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
