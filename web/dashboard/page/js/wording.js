// The server words its messages for the command line. Here they name the page's controls instead.

/** The label of the control that stands for each flag, as the forms declare it. @type {Map<string, string>} */
const controls = new Map();

/** @param {string} parameter its name in the API, which is the flag's but for underscores @param {string} label */
export function nameControl(parameter, label) {
  controls.set(parameter.replaceAll("_", "-"), label);
}

// What a message quotes is the user's own text, and is passed over. So is a command to be typed.
const QUOTED = /“[^“”]*”|"(?:[^"\\]|\\.)*"|(?<=^|\s)'gaggle [^']*'/;
// A value is a number, COLUMN=TYPE, or a word that ends the clause or is followed by what the setting does.
const VALUE = /[\w.]+=[\w-]+|\d[\d.]*(?:e[-+]?\d+)?(?<!\.)|(?!applies\b|has\b|says\b)[\w.-]*\w(?=$|[;,]| (?:takes|predicts|does not go|and give|or leave)\b| --)/;
const FLAG = new RegExp(`${QUOTED.source}|(\\bgive |(?<=^|[\\s(]))--([a-z][a-z-]*)(=(?=$|[\\s;,])| (?:${VALUE.source}))?`, "g");

/** A flag that has no control, such as one of the coordinator's own, stays. @param {string} message */
export function reworded(message) {
  return message
    .replace(/(\bcolumn \d+) \(hidden\)/g, "$1") // The position is enough.
    .replace("'gaggle predict --probabilities'", "“Probabilities” under “Predict a file”")
    .replace(/(\bgive --task \w+) (?=--label )/, "$1 and give ")
    .replace("leave out --model, or --task regression", "choose another --model, or another --task")
    .replace(FLAG, (/** @type {string} */ whole, /** @type {string} */ verb, /** @type {string} */ flag, /** @type {string | undefined} */ value) => {
      const control = controls.get(flag);
      return control ? phrase(`“${control}”`, flag, value?.trim(), verb !== "") : whole;
    });
}

/** @param {string} control @param {string} flag @param {string | undefined} value @param {boolean} commands whether it takes the place of "give" too */
function phrase(control, flag, value, commands) {
  const [, column, type] = /^(.+)=(.+)$/.exec(value ?? "") ?? [];
  /** @param {string} name */
  const named = (name) => (/^\d+$/.test(name) ? `column ${name}` : name);
  if (value === undefined || flag === "ignore") return commands ? `set ${control}` : control;
  if (value === "=") return `a lone comma in ${control}`;
  if (column) return commands ? `set the ${control} of ${named(column)} to ${type}` : `the ${control} ${type}`;
  const shown = flag === "label" ? named(value) : value;
  return commands ? `set ${control} to ${shown}` : `${control} = ${shown}`;
}
