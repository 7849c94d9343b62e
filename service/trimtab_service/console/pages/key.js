// Asking for a key, when the server wants one.

import { key } from "../api.js";
import { h } from "../dom.js";
import { field, form } from "../parts/forms.js";
import { notice } from "../parts/states.js";
import { brand } from "../shell.js";

export function keyPrompt(then) {
  const secret = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~][ -~]*\\s*",
    title: "A key has only ASCII characters.",
  });
  const fields = [
    h("h1", "This server needs a key"),
    field("API key", secret, [
      "It is kept until this tab closes. To make one: ",
      h("code", "trimtab keys create --role admin"),
    ]),
    key.get() && notice("down", "That key isn't valid. It may have been revoked."),
  ];
  return h(
    "main.alone",
    brand(),
    h(
      ".card",
      form("stack", () => (key.set(secret.value.trim()), then()), fields, h("button.primary", "Continue")),
    ),
  );
}
