// Changing a rule, always with a way back.

import { toast } from "../parts/toasts.js";

export const AUTHOR = "console";

export const changesIntent = (event) => Boolean(event.rule && (event.before || event.after));

export async function undo({ api }, event, then) {
  await api.post(["audit", event.id, "undo"], undefined, { author: AUTHOR });
  toast("Undone.");
  await then();
}

/** Say what was done to a rule, and offer to undo just that. The audit log is for keys without a filter. */
export async function offerUndo(context, text, id, then) {
  const { events } = context.can.oversee ? await context.api.get("audit", { rule: id, limit: 5 }) : { events: [] };
  const event = events.find(changesIntent);
  toast(text, { action: event && { name: "Undo", run: () => undo(context, event, then) } });
}

export async function togglePause(context, { id, paused }, then) {
  await context.api.patch(["rules", id], { paused: !paused });
  await Promise.all([then(), offerUndo(context, paused ? "Rule resumed." : "Rule paused.", id, then)]);
}
