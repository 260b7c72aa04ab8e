// Fetches a project's files.

import { TonegraphError } from "./error.js";

/** A string is the file's text. A URL is fetched. */
export type FileContent = string | URL | ArrayBuffer | Uint8Array | Blob;

/** The URL of a bank or a zip archive, or else a scene's path with all of its files by their paths. */
export type Source = string | URL | { path: string; files: Record<string, FileContent> };

export interface Files {
  path: string;
  files: Map<string, Uint8Array>;
}

export async function readSource(source: Source): Promise<Files> {
  if (typeof source === "string" || source instanceof URL) {
    const url = new URL(source, document.baseURI);
    const path = url.pathname.replace(/^\/+/, "");
    return { path, files: await readFiles({ [path]: url }) };
  }
  return { path: source.path, files: await readFiles(source.files) };
}

export async function readFiles(files: Record<string, FileContent>): Promise<Map<string, Uint8Array>> {
  const read = async ([path, content]: [string, FileContent]): Promise<[string, Uint8Array]> => {
    // The bytes are handed to a Worker, so the caller's own are copied.
    const body = content instanceof URL ? await download(content) : new Blob([content as BlobPart]);
    return [path, new Uint8Array(await body.arrayBuffer())];
  };
  return new Map(await Promise.all(Object.entries(files).map(read)));
}

export async function download(url: URL): Promise<Response> {
  const response = await fetch(url).catch((cause: Error) => {
    throw new TonegraphError({ kind: "Io", message: `${url}: ${cause.message}` });
  });
  if (!response.ok) {
    const kind = response.status === 404 ? "FileNotFound" : "Io";
    throw new TonegraphError({ kind, message: `${url}: the server answered ${response.status}` });
  }
  return response;
}
