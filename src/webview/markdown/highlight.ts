import hljs from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import diff from 'highlight.js/lib/languages/diff';
import go from 'highlight.js/lib/languages/go';
import java from 'highlight.js/lib/languages/java';
import json from 'highlight.js/lib/languages/json';
import python from 'highlight.js/lib/languages/python';
import rust from 'highlight.js/lib/languages/rust';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';

const MAX_HIGHLIGHTED = 20_000;

const LANGUAGES = { bash, cpp, csharp, diff, go, java, json, python, rust, typescript, xml, yaml };
for (const [name, grammar] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, grammar);
hljs.registerAliases(['js', 'jsx', 'javascript', 'javascriptreact', 'typescriptreact'], {
  languageName: 'typescript',
});
hljs.registerAliases(['shell', 'shellscript'], { languageName: 'bash' });
hljs.registerAliases('c', { languageName: 'cpp' });

/** Markup in which all of the code is escaped, or nothing if it is to stay plain. */
export function highlight(code: string, language: string): string | undefined {
  if (code.length > MAX_HIGHLIGHTED || !hljs.getLanguage(language)) return undefined;
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
