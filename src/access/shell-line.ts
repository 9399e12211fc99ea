const oneOf = (...patterns: RegExp[]) => `(?:${patterns.map(({ source }) => source).join('|')})`;

/** A piece of a word that hides no syntax: a plain character, a variable, or simple quotes. */
const PIECE = oneOf(
  /[^\s'"\\`#$<>(){}[\];&|]/,
  /\$\w|\$\{\w+\}/,
  /'[^']*'/,
  /"(?:[^"\\`$]|\$\w|\$\{\w+\})*"/,
);
const WORDS = `(?:${PIECE}|[ \\t])*`;
/** Opens a substitution, whose first word is a command. */
const OPENING = oneOf(/"?\$\((?!\()/);

/** OpenCode does not ask about these, or its parser does not take them for commands. */
const CHANGES_FOLDER = 'cd|chdir|pushd|popd|push-location|set-location';
const TAKES_WORDS = `${CHANGES_FOLDER}|for|export|local|declare|typeset|readonly|unset|unsetenv`;
const LEADS_ON = 'if|then|else|elif|while|until|do';
const OTHER_KEYWORDS = 'fi|done|case|esac|in|select|function|coproc|repeat';

/** All that may come before a command, and leaves no doubt where that begins. */
const PRELUDE = [
  oneOf(/[\s;]|&&|\|\|/, /#[^\n]*\n/, /\((?!\()/, /[{!](?=\s)/),
  `(?:${LEADS_ON})(?=\\s)`,
  `[A-Za-z_]\\w*=${PIECE}*(?:(?=[\\s;&|])|${OPENING})`,
  `(?:${TAKES_WORDS})(?=\\s)${WORDS}(?:(?=[\\n;]|&&|\\|\\|)|${OPENING})`,
  `\\[\\[? ${WORDS}(?:\\]\\]?(?=[\\s;&|])|${OPENING})`,
].join('|');

const NOT_A_COMMAND = `(?:${TAKES_WORDS}|${LEADS_ON}|${OTHER_KEYWORDS})(?![\\w./~:+-])|\\d+[<>]`;
/** A name before `(` defines a function. */
const COMMAND = `(?!${NOT_A_COMMAND})(?:[\\w./~:+-]+|"?\\$\\{?\\w+\\}?[\\w./"-]*|["'][\\w .:~-]*/[\\w ./~:+-]*["'])(?=[\\s;&|)<>]|$)(?!\\s*\\()`;

/**
 * Matches a shell line about which OpenCode is sure to consult its rules, or that only changes folder.
 * It may miss a line that OpenCode did ask about, which costs the agent another try.
 */
export const SURELY_ASKED = new RegExp(`^(?:(?:${PRELUDE})*${COMMAND}|cd ${WORDS}$)`);
