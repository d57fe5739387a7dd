// The server's key, which is kept until the tab is closed.

import { byId } from "./dom.js";

const NAME = "ray-buddha-key";
let key = tabStorage()?.getItem(NAME) ?? "";
let asking = null;

export const keyHeaders = () => (key ? { Authorization: `Bearer ${key}` } : {});

/** Resolves once a key is typed. Requests that are refused together share one question. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const form = byId("lock");
    form.hidden = false;
    byId("wrong-key").hidden = !key;
    byId("key").focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      key = byId("key").value.trim();
      tabStorage()?.setItem(NAME, key);
      form.reset();
      form.hidden = true;
      asking = null;
      resolve();
    };
  });
  return asking;
}

function tabStorage() {
  try {
    return sessionStorage;
  } catch {
    return null; // A browser that blocks cookies blocks this too.
  }
}
