import { cliOrApp } from "../audience.ts";
import { catalogue } from "../language.ts";

/** `file` is empty for a value that was typed rather than read. */
type BadValue = { file: string; key: string; value: string };

const place = (p: { file: string }): string => (p.file ? `${p.file}: ` : "");
const bad = (p: BadValue): string => `${place(p)}${p.key} cannot be ${p.value}.`;
const badJa = (p: BadValue): string => `${place(p)}${p.key} に ${p.value} は指定できません。`;

/** The parser's fault codes, and what it wanted there. */
const WANTED: Record<string, [en: string, ja: string]> = {
  CommaExpected: ["a comma is missing before this", "この前にカンマが必要です"],
  ColonExpected: ["a colon is missing", "コロンが必要です"],
  ValueExpected: ["a value is missing", "値が必要です"],
  PropertyNameExpected: ["a key in double quotes is missing", "二重引用符で囲んだキーが必要です"],
  CloseBraceExpected: ["a closing } is missing", "閉じる } が必要です"],
  CloseBracketExpected: ["a closing ] is missing", "閉じる ] が必要です"],
  EndOfFileExpected: ["there is more after the closing }", "閉じる } の後に続きがあります"],
  UnexpectedEndOfString: ['a closing " is missing', '閉じる " が必要です'],
  UnexpectedEndOfComment: ["a closing */ is missing", "閉じる */ が必要です"],
  InvalidEscapeCharacter: ["a backslash must be written as \\\\", "バックスラッシュは \\\\ と書いてください"],
  InvalidSymbol: [
    'this is not JSON; keys and text need straight double quotes ("), and only plain spaces may separate them',
    'JSON ではありません。キーと文字列は半角の二重引用符 (") で囲み、空白は半角にしてください',
  ],
};

const FORMS: Record<string, [en: string, ja: string]> = {
  string: ["text", "文字列"],
  array: ["a list", "リスト"],
  object: ["an object", "オブジェクト"],
};

export const configNotices = catalogue(
  {
    configSyntax: (p: { file: string; line: number; column: number; fault: string }) =>
      `${p.file}, line ${p.line}, column ${p.column}: ${WANTED[p.fault]?.[0] ?? "this is not valid JSON"}. Correct the file.`,
    configNotForOneRepository: (p: { key: string }) =>
      `${p.key} holds for all repositories, and cannot be set for one.`,
    configBadRepositories: (p: { file: string }) =>
      `${p.file}: repositories must hold settings by full path, such as { "~/shop": { "verify": "npm test" } }.`,
    configOverridden: (p: { key: string }) =>
      `In this repository, your own ${p.key} for it still wins. codiva config unset --repo ${p.key} removes that.`,
    initWrongForm: (p: { file: string; key: string }) => `${p.file} was passed over: ${p.key} has an unexpected form.`,
    configNotObject: (p: { file: string }) => `${p.file} must hold one object, such as { "mode": "auto" }.`,
    configRepeatedKey: (p: { file: string; line: number; key: string }) =>
      `${p.file}, line ${p.line}: ${p.key} is set twice. Keep one.`,
    configNotAChoice: (p: BadValue & { choices: readonly string[] }) =>
      `${bad(p)} Use one of: ${p.choices.join(", ")}.`,
    configNotChoices: (p: BadValue & { choices: readonly string[]; example: string }) =>
      `${bad(p)} Use a list such as ${p.example}, out of: ${p.choices.join(", ")}.`,
    configNotInRange: (p: BadValue & { min: number; max: number; whole: boolean }) =>
      `${bad(p)} Use a ${p.whole ? "whole " : ""}number from ${p.min} to ${p.max}, without quotes.`,
    configWrongForm: (p: BadValue & { type: string; example: string }) =>
      `${bad(p)} Use ${FORMS[p.type]?.[0]} such as ${p.example}.`,
    configUnknownKey: (p: { file: string; key: string }) =>
      `${p.file}: ${p.key} is not a setting, and is ignored. ${cliOrApp('"codiva config get"', "/config")} lists them.`,
    configUserOnlyKey: (p: { file: string; key: string }) =>
      `${p.file}: a repository cannot set ${p.key}, so it is ignored. Set it with ${cliOrApp('"codiva config set"', "/config")}.`,
    configNoSuchKey: (p: { key: string }) =>
      `${p.key} is not a setting. ${cliOrApp('"codiva config get"', "/config")} lists them.`,
    configPoolNameTaken: (p: { file: string; name: string }) =>
      `${place(p)}${p.name} cannot name a pool, since it also means a host or this machine. Rename one.`,
    configNotUtf8: (p: { file: string }) => `${p.file} is not UTF-8 text. Save it as UTF-8.`,
    configNotSmallFile: (p: { file: string }) => `${p.file} must be an ordinary file of at most 1 MB.`,
    configUnreadable: (p: { file: string; message: string }) =>
      `${p.file} cannot be read (${p.message}). Check its permissions.`,
    promptLinksOutside: (p: { file: string }) =>
      `${p.file} links to a place outside the repository's files. Replace the link with a file.`,
  },
  {
    configSyntax: (p) =>
      `${p.file} の ${p.line} 行 ${p.column} 桁: ${WANTED[p.fault]?.[1] ?? "JSON として正しくありません"}。ファイルを修正してください。`,
    configNotForOneRepository: (p) => `${p.key} はすべてのリポジトリに共通の設定で、リポジトリごとには設定できません。`,
    configBadRepositories: (p) =>
      `${p.file}: repositories には { "~/shop": { "verify": "npm test" } } のように、フルパスごとの設定を書いてください。`,
    configOverridden: (p) =>
      `このリポジトリでは、専用に設定した ${p.key} が優先されます。codiva config unset --repo ${p.key} で削除できます。`,
    initWrongForm: (p) => `${p.file} は使いませんでした。${p.key} の形式が想定と異なります。`,
    configNotObject: (p) => `${p.file} には { "mode": "auto" } のようなオブジェクトを 1 つ書いてください。`,
    configRepeatedKey: (p) => `${p.file} の ${p.line} 行: ${p.key} が 2 回指定されています。1 つにしてください。`,
    configNotAChoice: (p) => `${badJa(p)}次のいずれかにしてください: ${p.choices.join(", ")}`,
    configNotChoices: (p) => `${badJa(p)}${p.choices.join(", ")} から選び、${p.example} のようなリストにしてください。`,
    configNotInRange: (p) =>
      `${badJa(p)}${p.min} から ${p.max} までの${p.whole ? "整数" : "数"}を引用符なしで指定してください。`,
    configWrongForm: (p) => `${badJa(p)}${p.example} のような${FORMS[p.type]?.[1]}にしてください。`,
    configUnknownKey: (p) =>
      `${p.file}: ${p.key} という設定はないため無視します。一覧は ${cliOrApp("codiva config get", "/config")} で見られます。`,
    configUserOnlyKey: (p) =>
      `${p.file}: ${p.key} はリポジトリでは設定できないため無視します。${cliOrApp("codiva config set", "/config")} で設定してください。`,
    configNoSuchKey: (p) =>
      `${p.key} という設定はありません。一覧は ${cliOrApp("codiva config get", "/config")} で見られます。`,
    configPoolNameTaken: (p) =>
      `${place(p)}${p.name} はホストまたはこのマシンの名前でもあるため、プールの名前にはできません。どちらかを変えてください。`,
    configNotUtf8: (p) => `${p.file} は UTF-8 のテキストではありません。UTF-8 で保存してください。`,
    configNotSmallFile: (p) => `${p.file} は 1 MB 以下の通常のファイルにしてください。`,
    configUnreadable: (p) => `${p.file} を読めません (${p.message})。権限を確認してください。`,
    promptLinksOutside: (p) =>
      `${p.file} はリポジトリのファイル以外の場所へのリンクです。通常のファイルに置き換えてください。`,
  },
);
