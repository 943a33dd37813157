// Has the chunk of Vitest 1 and 2 that holds its main class hand that to the reporter.
const REPORTER = JSON.stringify(new URL("vitest.cjs", import.meta.url));
let chunk;

export function initialize(url) {
  chunk = url;
}

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (url !== chunk) return loaded;
  return { ...loaded, source: `${loaded.source}\nimport donewhen from ${REPORTER};\ndonewhen.listenTo(Vitest);` };
}
