// A sample as the end of an address: JSON, in zlib's format for its checksum, in base64url.

import { isSample, type Sample } from "./sample";

/** Mail and chat programs cut longer ones. */
const MOST_CHARACTERS = 8000;
/** A few characters can unpack to a great many. */
const MOST_BYTES = 100_000;

export async function pack(sample: Sample): Promise<string> {
  const json = new Blob([JSON.stringify(sample)]);
  const packed = await new Response(
    json.stream().pipeThrough(new CompressionStream("deflate")),
  ).arrayBuffer();
  if (json.size > MOST_BYTES || (packed.byteLength * 4) / 3 > MOST_CHARACTERS)
    throw new Error(`This program is too long for a link, which has at most ${MOST_CHARACTERS} characters.`);
  const base64 = btoa(String.fromCharCode(...new Uint8Array(packed)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Gives nothing for a link that is damaged, or that `pack` would not have made. */
export async function unpack(text: string): Promise<Sample | undefined> {
  let length = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      length += chunk.length;
      if (length > MOST_BYTES) stream.error();
      else stream.enqueue(chunk);
    },
  });
  if (text.length > MOST_CHARACTERS) return undefined;
  try {
    const bytes = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (it) =>
      it.charCodeAt(0),
    );
    const json = new Blob([bytes])
      .stream()
      .pipeThrough(new DecompressionStream("deflate"))
      .pipeThrough(limit);
    const value: unknown = await new Response(json).json();
    return isSample(value) ? { text: value.text, opt: value.opt, input: value.input } : undefined;
  } catch {
    return undefined;
  }
}
