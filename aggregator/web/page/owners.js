/**
 * By the plan's rule: the domain's own entry, else the longest wildcard, else the user `-`.
 * @param {Plan} plan @param {string} domain
 */
export function ownerOf({ owners = {} }, domain) {
  const labels = domain.split(".");
  const names = [domain, ...labels.map((_, at) => ["*", ...labels.slice(at + 1)].join("."))];
  const name = names.find((each) => Object.hasOwn(owners, each));
  return name === undefined ? "-" : owners[name];
}
