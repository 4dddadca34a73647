export const percent = (share) => `${Math.round(share * 100)}%`;

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });

/** The class that colours a confidence. */
export const grade = (confidence) => (confidence >= 0.8 ? "sure" : confidence >= 0.5 ? "unsure" : "doubtful");

const collator = new Intl.Collator("en", { numeric: true });

/** wing2 comes before wing10. */
export const sortedByName = (items) => items.toSorted((a, b) => collator.compare(a.name, b.name));

export const classes = (...names) => names.filter(Boolean).join(" ");

export const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The field of curl's -F for a file: its own quotes keep commas and semicolons in the name. */
export const curlFile = (field, name) =>
  shellWord(`${field}=@${/[,;"\\]/.test(name) ? JSON.stringify(name) : name}`);
