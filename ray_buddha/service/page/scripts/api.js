// The server's API. A failure is an Error whose message is meant for the reader.

import { askForKey, keyHeaders } from "./key.js";

const TRIES_WHEN_BUSY = 8;
const thumbnails = new Map();

export const describeModel = async () => (await request("v1/model")).json();

/** One answer for the photos of a statue. `face` is chosen in the first. */
export async function predict(files, { face, evidence }) {
  const body = new FormData();
  files.forEach((file, place) => {
    body.append("image", file);
    body.append("face", place ? "" : face);
  });
  return (await request(`v1/predict?evidence=${evidence}`, { method: "POST", body })).json();
}

/** An address for an <img>, which could not send the key itself. */
export async function thumbnail(model, id) {
  const path = `v1/models/${model}/thumbnails/${id}`;
  if (!thumbnails.has(path)) {
    thumbnails.set(path, URL.createObjectURL(await (await request(path)).blob()));
  }
  return thumbnails.get(path);
}

async function request(path, options) {
  for (let busy = 0, failed = 0; ; ) {
    const reply = await fetch(path, { ...options, headers: keyHeaders() }).catch(() => {
      throw new Error("The server cannot be reached, or the file cannot be opened.");
    });
    if (reply.ok) return reply;
    if (reply.status === 401) await askForKey();
    else if (reply.status === 503 && ++busy < TRIES_WHEN_BUSY) {
      const seconds = busy * (Number(reply.headers.get("Retry-After")) || 1);
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    } else if (reply.status !== 500 || failed++) {
      // A replica that dies fails the requests that it holds, so a first 500 is sent again.
      throw new Error(await reason(reply));
    }
  }
}

async function reason(reply) {
  // What stands in front of the application does not answer in JSON.
  const { error } = await reply.json().catch(() => ({}));
  return error ?? (reply.status === 503 ? "The server is busy." : `The server failed (${reply.status}).`);
}
