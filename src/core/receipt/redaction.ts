import { createHmac } from "node:crypto";
import { observe, plainRow, type Row } from "../judge/row.ts";
import { fingerprint } from "../values/differences.ts";
import { textOf } from "../values/json.ts";
import { type Hide, isSecretIn, maskSecrets, namesSecret, REDACTED } from "../values/secret-fields.ts";
import { type Fields, fieldOf, mapFields, type Value } from "../values/value.ts";

/** Hashes the values of one place, such as a row. */
export type HideAt = (place: string) => Hide;

/** In characters. A result shows no more of any value. */
export const LONG = 1000;

export const HIDDEN_DOUBT = "its value is hidden, and cannot be compared for certain";

const SECRET_FILE =
  /(?:^|\/)(?:\.env(?:rc|\.(?!example$|sample$|template$)[^/]*)?|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|id_(?:rsa|dsa|ecdsa|ed25519)|[^/]*\.(?:env|pem|key|p12|pfx|tfvars|tfstate))$/i;
const DATA_FILE = /(?:^|\/)\.?([^/.]+)(?:\.(?:txt|json|ya?ml|toml|ini))?$/;
const SETTINGS_FILE = /\.(?:ya?ml|toml|ini|cfg|conf|cnf|properties)$/i;
const SETTING = /^([ \t]*(?:- )?([\w.-]+)[ \t]*[=:][ \t]*)(\S.*)$/gm;
// As Kubernetes lists variables.
const NAME_THEN_VALUE = /(\bname:[ \t]*["']?([\w.-]+)["']?[ \t]*\r?\n[ \t]*value:[ \t]*)(\S.*)$/gm;
// In code only a quoted literal is a secret. What else is assigned to `token` is for a reviewer to read.
const CONSTANT = /((?<!\w)(\w{1,80})[ \t]*[=:][ \t]*["'])([^"'\s]+)(?=["'])/g;

/**
 * The hash of a value depends on the run and the place, so a reader cannot confirm a guess by planting it elsewhere and
 * comparing hashes.
 */
export function hashes(run: string, salt: () => Uint8Array): HideAt {
  let key: Uint8Array | undefined;
  return (place) => (secret, names) => {
    key ??= salt();
    const hmac = createHmac("sha256", key).update(JSON.stringify([run, place, names]));
    return REDACTED + hmac.update(fingerprint(secret, [])).digest("hex").slice(0, 32);
  };
}

/** Hides the secrets and the long binary data in `fields`, which are all or part of a row drawn from these tables. */
export function withoutSecrets(fields: Fields, row: Row, tables: readonly string[], hide: Hide): Fields {
  return mapFields(fields, (value, name) => {
    if (value === null) return value;
    const observed = { ...observe(row, name), value };
    if (isLongBinary(value)) return hide(observed, [name]);
    // In a table such as `api_keys`, the table's name says what `key` is.
    const isOfSecrets = /^(?:key|value|hash|code)$/i.test(name) && tables.some(namesSecret);
    return maskSecrets(observed, [name], isOfSecrets || isSecretIn(row.fields, name), hide);
  });
}

function isLongBinary(value: Value): boolean {
  return typeof value === "string" && value.length > LONG && /^\\x[0-9a-f]{100}/.test(value);
}

/** Hides a file's text. Its own SHA-256 goes too, because that would confirm a guess. */
export function withoutContent(fields: Fields, hide: Hide): Fields {
  return mapFields(fields, (value, name) =>
    (name === "text" || name === "sha256") && typeof value === "string" ? hidden(name, value, hide) : value,
  );
}

/** What may be shown of a file that is named: all but its secrets. */
export function namedFile(fields: Fields, file: Row, hide: Hide): Fields {
  const path = textOf(fieldOf(file.fields, "path"));
  if (isSecretFile(path)) return withoutContent(fields, hide);
  const whole = fieldOf(file.fields, "text");
  const masked = maskSecrets(observe(file, "text"), ["text"], false, hide);
  const forms = SETTINGS_FILE.test(path) ? [NAME_THEN_VALUE, SETTING] : [CONSTANT];
  const hideSetting = (line: string, lead: string, name: string, spelt: string): string =>
    isSecretIn({ [name]: spelt }, name) && !spelt.startsWith("redacted") ? lead + hidden("text", spelt, hide) : line;
  const text =
    typeof masked === "string" ? forms.reduce((all, form) => all.replace(form, hideSetting), masked) : masked;
  if (text === whole) return fields;
  return mapFields(withoutContent(fields, hide), (value, name) => (name === "text" ? text : value));
}

/** `token.ts` and `password-policy.md` are about secrets, while `secrets.yaml` and `api_token` hold them. */
export function isSecretFile(path: string): boolean {
  return SECRET_FILE.test(path) || namesSecret(DATA_FILE.exec(path)?.[1] ?? "");
}

function hidden(name: string, text: string, hide: Hide): string {
  return hide(observe(plainRow({ [name]: text }), name), [name]);
}

/** A whole row as it may be shown, where no hash is needed. */
export function shownRow(row: Row, table: string, isFile: boolean): Fields {
  const hide = (): string => "redacted";
  return isFile ? namedFile(row.fields, row, hide) : withoutSecrets(row.fields, row, [table], hide);
}
