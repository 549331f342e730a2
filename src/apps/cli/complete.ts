import { connect } from "../../client/connect.ts";
import { helpWords } from "../../i18n/cli/help.ts";
import { settingHelp } from "../../i18n/settings.ts";
import { HERE, placeNames } from "../../model/settings.ts";
import { STATUSES } from "../../model/status.ts";
import { printableLine } from "../../model/text.ts";
import { choicesOf, shapeOf } from "../../platform/config/schema.ts";
import { readSettings } from "../../platform/config/source.ts";
import { isSettingKey, SETTING_KEYS } from "../../platform/config/table.ts";
import { pathsOf } from "../../platform/paths.ts";
import type { Link } from "../../protocol/contract.ts";
import { describeOption } from "./help.ts";
import { write } from "./output.ts";
import { CHOICES, type CommandLine, parse, slotsOf } from "./parse.ts";
import { COMMAND_NAMES, isCommand, OPTIONS, type OptionName, optionsOf, subcommandsOf } from "./table.ts";

type Candidate = [word: string, description?: string];

/** Tells the shell to complete a file name by itself. */
const FILES = ":files";
/** Words that mean the same in any shell, unquoted. */
const PLAIN_WORD = /^[\w.,:@/+-]+$/;
const PATIENCE_MS = 1500;

function commandWords(): Candidate[] {
  const { commands, groups } = helpWords();
  const firstWords = new Set(COMMAND_NAMES.map((name) => name.split(" ")[0] ?? name));
  return [...firstWords].map((word) => [
    word,
    isCommand(word) ? commands[word] : word === "daemon" ? groups.daemon : helpWords().config,
  ]);
}

/** A Tab never starts a daemon, reaches for another machine or waits long. */
async function fromDaemon(line: CommandLine, ask: (link: Link) => Promise<Candidate[]>): Promise<Candidate[]> {
  if (line.options.host) return [];
  const connection = await connect({ env: process.env, cwd: process.cwd(), start: false });
  const timer = setTimeout(() => connection.close(), PATIENCE_MS);
  return ask(connection).finally(() => {
    clearTimeout(timer);
    connection.close();
  });
}

async function sessions(link: Link, { name }: CommandLine): Promise<Candidate[]> {
  const all = name === "restore" || name === "undo";
  const rows = await link.call("session.list", { all });
  return rows.filter((row) => name !== "restore" || STATUSES[row.status].archived).map((row) => [row.id, row.title]);
}

async function valuesOf(kind: string, line: CommandLine): Promise<Candidate[]> {
  const plain = (words: readonly string[] = []): Candidate[] => words.map((word) => [word]);
  const [key = ""] = line.args;
  switch (kind) {
    case "FILE":
      return [[FILES]];
    case "COMMAND":
      return commandWords();
    case "KEY":
      return SETTING_KEYS.map((name) => [name, settingHelp()[name]]);
    case "PLACE":
      return plain([HERE, ...placeNames(readSettings(pathsOf(process.env).config))]);
    case "VALUE":
      if (key === "on" || key === "overflow") return valuesOf("PLACE", line);
      return plain(isSettingKey(key) ? choicesOf(shapeOf(key)) : []);
    case "NAME[:PATH]":
      return plain(Object.keys(readSettings(pathsOf(process.env).config).hosts));
    case "ID":
      return fromDaemon(line, (link) => sessions(link, line));
    case "AGENT":
    case "A,B,C":
      return fromDaemon(line, async (link) =>
        (await link.call("agent.watch", {})).agents.map(({ id, label }) => [id, label]),
      );
    case "RULE":
      return fromDaemon(line, async (link) =>
        (await link.call("permission.rules", {})).map(({ id, pattern }) => [id, pattern]),
      );
    default:
      return plain(CHOICES[kind]);
  }
}

async function candidates(before: string[], current: string): Promise<Candidate[]> {
  const line = parse(before);
  const { name, args } = line;
  if (!before.includes("--")) {
    const last = before.at(-1) ?? "";
    const option = last.startsWith("--") ? OPTIONS[last.slice(2) as OptionName] : undefined;
    if (option?.value) return valuesOf(option.value, line);
    if (current.startsWith("-"))
      return optionsOf(name).map((each) => [`--${each}`, describeOption(each, name ?? undefined)]);
  }
  const typed = [name ?? [], ...args].flat().join(" ");
  if (!typed) return commandWords();
  const subcommands = subcommandsOf(typed);
  if (!name || subcommands.length > 0) {
    return subcommands.map((each) => [each.slice(typed.length + 1), helpWords().commands[each]]);
  }
  const slots = slotsOf(name);
  const slot = slots[args.length] ?? slots.find(({ takesRest }) => takesRest);
  return slot ? valuesOf(slot.name, line) : [];
}

/** Serves the completion scripts: given the words so far, prints a candidate, a tab and its description on each line. */
export async function printCandidates(words: string[]): Promise<number> {
  const current = words.at(-1) ?? "";
  const found = await candidates(words.slice(0, -1), current).catch(() => []);
  const fitting = found.filter(([word]) => word === FILES || (word.startsWith(current) && PLAIN_WORD.test(word)));
  write(fitting.map(([word, description = ""]) => `${word}\t${printableLine(description)}\n`).join(""));
  return 0;
}

// Each script knows the commands, and asks `codiva __complete` for all else, so no shell has rules of its own.

const bash = (
  commands: string,
): string => `# bash completion for codiva. Add to ~/.bashrc: eval "$(codiva completion bash)"
_codiva() {
  local current=\${COMP_WORDS[COMP_CWORD]} word index words=()
  COMPREPLY=()
  if [[ $COMP_CWORD == 1 && $current != -* ]]; then
    for word in ${commands}; do
      [[ $word == "$current"* ]] && COMPREPLY+=("$word")
    done
    return 0
  fi
  # bash splits --mode=auto and box:path into three words each.
  for ((index = 1; index <= COMP_CWORD; index++)); do
    word=\${COMP_WORDS[index]}
    if [[ $word == = ]]; then
      [[ $index == "$COMP_CWORD" ]] && words+=("")
    elif [[ $index -gt 1 && ($word == : || \${COMP_WORDS[index - 1]} == :) ]]; then
      words[\${#words[@]} - 1]+=$word
    else
      words+=("$word")
    fi
  done
  while IFS=$'\\t' read -r word _; do
    if [[ $word == ${FILES} ]]; then compopt -o default 2>/dev/null; else COMPREPLY+=("$word"); fi
  done < <(codiva __complete "\${words[@]}" 2>/dev/null)
  return 0
}
complete -F _codiva codiva
`;

const zsh = (commands: string): string => `#compdef codiva
# zsh completion for codiva. Add to ~/.zshrc, after compinit: eval "$(codiva completion zsh)"
_codiva() {
  local line
  local -a found
  for line in \${(f)"$(codiva __complete "\${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
    [[ $line == ${FILES}* ]] && { _files; return }
    found+=("\${\${line%%$'\\t'*}//:/\\\\:}:\${line#*$'\\t'}")
  done
  (( CURRENT == 2 && ! $#found )) && found=(${commands})
  found=("\${(@)found%:}")
  _describe codiva found
}
if [[ $funcstack[1] == _codiva ]]; then _codiva; else compdef _codiva codiva; fi
`;

const fish = (
  commands: string,
): string => `# fish completion for codiva. Run once: codiva completion fish > ~/.config/fish/completions/codiva.fish
function __codiva_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l found (codiva __complete $words "$current" 2>/dev/null)
    if string match -q '${FILES}*' -- "$found[1]"
        __fish_complete_path "$current"
    else if set -q found[1]
        printf '%s\\n' $found
    else if not set -q words[1]
        printf '%s\\n' ${commands}
    end
end
complete -c codiva -f -a '(__codiva_complete)'
`;

const SCRIPTS: Record<string, typeof bash> = { bash, zsh, fish };

export const completionScript = (shell: string): string =>
  SCRIPTS[shell]?.(
    commandWords()
      .map(([word]) => word)
      .join(" "),
  ) ?? "";
