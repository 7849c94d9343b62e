// Single keys as commands.

/** Each works while the focus is in `element`, but not in a field that the key would be typed into. */
export function onKeys(element, commands) {
  element.addEventListener("keydown", (event) => {
    const typing = event.target.matches("textarea, select, input:not([type=range], [type=checkbox], [type=radio])");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(commands, event.key)) return;
    event.preventDefault();
    commands[event.key](event.target);
  });
}
