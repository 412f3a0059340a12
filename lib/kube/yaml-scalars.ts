import type { ScalarTag } from "yaml";

export const plain = (tag: string, test: RegExp, resolve: ScalarTag["resolve"]): ScalarTag => ({
  tag: `tag:yaml.org,2002:${tag}`,
  default: true,
  test,
  resolve,
});

/** Every unquoted scalar that kubectl does not read as text. */
export const SCALARS: ScalarTag[] = [
  plain("null", /^(?:~|null|Null|NULL|)$/, () => null),
  plain("bool", /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/, () => true),
  plain("bool", /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/, () => false),
  plain(
    "int",
    /^[-+]?(?:0[xX]_*[\da-fA-F][\da-fA-F_]*|0[bB]_*[01][01_]*|0[oO]_*[0-7][0-7_]*|0[0-7_]*|[1-9][\d_]*)$/,
    readInteger,
  ),
  plain("float", /^[-+]?(?:\.\d+|\d[\d_]*(?:\.[\d_]*)?)(?:[eE][-+]?\d+)?$/, readFloat),
  plain("float", /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/, (text, onError) =>
    onError(`${text} is not a JSON number: quote it`),
  ),
];

function readInteger(text: string): number | bigint {
  const digits = text.replace(/^[-+]|_/g, "").replace(/^0(?=\d)/, "0o");
  const value = text.startsWith("-") ? -BigInt(digits) : BigInt(digits);
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** Out of range, it is text, as is a short commit hash such as `1e40972`. */
function readFloat(text: string): number | string {
  const value = Number(text.replaceAll("_", ""));
  return Number.isFinite(value) ? value : text;
}
