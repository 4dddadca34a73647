// A client of the public HTTP API. Addresses are relative, so the page works under a proxy's prefix.

/** A program needs a refused value's place in the request, such as "(at measurements.0.name)". A person does not. */
function readable(problem) {
  if (problem?.code !== "invalid_request") return problem?.detail;
  const words = (name) => `The ${name.replaceAll("_", " ")}`;
  return problem.detail
    .replaceAll(/ \(at [\w.]+\)/g, "")
    .replaceAll(/(?<=^|\. )\w+(?= must | is missing)/g, words);
}

export class ApiError extends Error {
  constructor(status, problem) {
    super(readable(problem) ?? `The service answered ${status}.`);
    this.status = status;
    this.code = problem?.code;
    this.file = problem?.file;
    this.kinds = problem?.kinds;
  }
}

const unreachable = () => new ApiError(0, { detail: "The service cannot be reached." });

/** A template tag: path`datasets/${name}` escapes the name. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

/** A query string, with its "?", of the values that are set. A list repeats its name. */
export function queryString(values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null));
  return query.size ? `?${query}` : "";
}

export const address = (route, query) => new URL(`v1/${route}${queryString(query)}`, document.baseURI).href;

/** Reports the share sent, which fetch cannot. */
const postForm = (url, headers, form, onProgress) =>
  new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", url);
    for (const header of Object.entries(headers)) call.setRequestHeader(...header);
    call.responseType = "json";
    call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    call.onerror = () => reject(unreachable());
    call.onload = () =>
      call.status < 400 ? resolve(call.response) : reject(new ApiError(call.status, call.response));
    call.send(form);
  });

/**
 * `currentKey()` gives the key, if there is one. When the service refuses it, requests wait for `askForKey()`, and are
 * sent again if that gives true.
 */
export function createApi(currentKey, askForKey) {
  async function authorized(send) {
    const key = currentKey();
    try {
      return await send(key ? { Authorization: `Bearer ${key}` } : {});
    } catch (error) {
      const refused = error.code === "unauthorized" || error.code === "forbidden";
      if (refused && (currentKey() !== key || (await askForKey?.()))) return authorized(send);
      throw error;
    }
  }

  /** With an `etag`, a write is refused if what it replaces has changed. */
  const request = (route, { method = "GET", query, json, body, etag, signal } = {}) =>
    authorized(async (headers) => {
      if (json) headers["Content-Type"] = "application/json";
      if (etag) headers["If-Match"] = etag;
      const response = await fetch(address(route, query), {
        method,
        signal,
        headers,
        body: json ? JSON.stringify(json) : body,
      }).catch(() => Promise.reject(unreachable()));
      if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
      return response;
    });

  const blob = async (route, options) => (await request(route, options)).blob();

  return {
    request,
    blob,
    json: async (route, options) => (await request(route, options)).json(),

    /** A link cannot carry the key, so the file is fetched first. */
    async download(route, query, name) {
      const href = URL.createObjectURL(await blob(route, { query }));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },

    upload: (route, query, form, onProgress) =>
      authorized((headers) => postForm(address(route, query), headers, form, onProgress)),
  };
}
