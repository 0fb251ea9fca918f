// A setting such as Ignore is one line of CSV, so that a column's name may hold a comma.

/** @param {string} list @returns {string[]} */
export function parseList(list) {
  return [...list.matchAll(/\s*(?:"((?:[^"]|"")*)"\s*|([^,]*))(?:,|$)/g)]
    .map(([, quoted, plain]) => (quoted?.replaceAll('""', '"') ?? plain).trim())
    .filter(Boolean);
}

/** @param {string[]} items */
export const formatList = (items) => items.map((item) => (/[",]/.test(item) ? `"${item.replaceAll('"', '""')}"` : item)).join(",");
