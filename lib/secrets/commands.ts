// Passwords that only their place in a command gives away. The rule on linear time in patterns.ts holds here too.

/** Spaces, or a line's continuation. */
const GAP = String.raw`(?:[ \t]|\\\r?\n){1,32}`;
const ARGUMENT = String.raw`(?:"[^"\n]{0,256}"|'[^'\n]{0,256}'|[^\s"'|;&<>\\-][^\s"'|;&]{0,256}(?<!:))`;
const FLAGS = String.raw`(?:${GAP}--?\w[\w=-]{0,32}){0,4}`;
/** Not a variable, a flag or a redirection. */
const PASSWORD = String.raw`(?:"(?![$\x60])([^"\n]{1,256})"|'([^'\n]{1,256})'|(?![$\x60<>#\\-]|\d>)([^\s"'|;&]{1,256}))`;
/** As in "rabbitmqctl add_user failed with an error". */
const NOT_PROSE = String.raw`(?![a-z]{1,16}:? [a-z\d](?!>))`;
const REST = String.raw`(?:[^\n|;&\\]|\\\r?\n){0,200}?`;
const READS_PASSWORD = String.raw`(?:--(?:password-stdin|with-token)|\bpasswd --stdin|\bsudo -S)\b`;

/** The password follows the command and this many other arguments. */
const AFTER_ARGUMENTS: [command: string, count: number][] = [
  [`mc(?:li)?${FLAGS} (?:alias set|config host add)`, 3],
  [`mc(?:li)?${FLAGS} admin user add`, 2],
  [`rabbitmqctl ${REST}(?:add_user|change_password|authenticate_user)`, 1],
  ["(?:htpasswd|mosquitto_passwd)(?: -[a-zA-Z]{1,4}){0,3} -(?=[a-zA-Z]{0,4}b)[a-mo-zA-Z]{1,5}", 2],
  ["htpasswd -(?=[a-zA-Z]{0,4}b)(?=[a-zA-Z]{0,4}n)[a-zA-Z]{2,5}", 1],
  [`mysqladmin(?: ${REST})? password`, 0],
];

/** The programs above. */
export const TAKES_PASSWORD = /(?:^|\/)(?:mc|mcli|rabbitmqctl|htpasswd|mosquitto_passwd|mysqladmin)$/;

/** Commands that take a password without a flag: as an argument, or on standard input. */
export const POSITIONAL = [
  ...AFTER_ARGUMENTS.map(
    ([command, count]) =>
      String.raw`\b${command}${FLAGS}(?:${GAP}${ARGUMENT}){${count}}${GAP}${NOT_PROSE}${PASSWORD}`,
  ),
  String.raw`\b(?:echo(?: -[ne]{1,2})?|printf(?: ["']?%s(?:\\n)?["']?)?) ${PASSWORD}(?:${GAP})?\|${REST}(?:${READS_PASSWORD}|\bchpasswd\b)`,
  `${READS_PASSWORD}${REST}<<< ?${PASSWORD}`,
  String.raw`\b(?:sqlplus|expdp|impdp)${FLAGS} [\w#]{1,64}/(?!\$)([^\s@]{1,256})`,
].map((source) => new RegExp(source, "dg"));

/** Short flags mean a password only to certain programs. */
export const COMMANDS = [
  /\b(?:mysql|mariadb)[\w-]{0,8} (?:[^\n|;&]{0,200}? )?-p["']?([^\s"']+)/dg,
  /\b(?:sshpass|mongo\w{0,8}|(?:docker|podman|registry|az|oc) login|cqlsh) (?:[^\n|;&]{0,200}? )?-p ?["']?([^\s"']+)/dg,
  /\b(?:redis|valkey)-cli (?:[^\n|;&]{0,200}? )?-a ["']?([^\s"']+)/dg,
  /\b(?:ldap\w{3,8} (?:[^\n|;&]{0,200}? )?-w|sqlcmd (?:[^\n|;&]{0,200}? )?-P) ["']?([^\s"']+)/dg,
  /(?<!\S)(?:-u|--(?:proxy-)?user)[ =]["']?[A-Za-z$][^\s:"']{0,64}:(?!\d{1,5}\b|\$)([^\s"']+)/dg,
];
