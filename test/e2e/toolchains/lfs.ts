import { hash } from "node:crypto";

export const PICTURE = "a picture\n";
export const OID = hash("sha256", PICTURE);
/** Where the rule `github-downloads` must serve the picture. */
export const STORED = `/alambic/media/1/${OID}`;

export const pointer = (oid) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${PICTURE.length}\n`;

/** Answers a batch request as GitHub does for a private repository whose one LFS object is the picture. */
export function serveLfs({ headers, body }, response) {
  if (!headers.authorization) return response.writeHead(401).end();
  const download = { href: `https://github-cloud.githubusercontent.com${STORED}` };
  const objects = JSON.parse(body).objects.map((object) =>
    object.oid === OID ? { ...object, actions: { download } } : { ...object, error: { code: 404, message: "Gone" } },
  );
  response.writeHead(200, { "content-type": "application/vnd.git-lfs+json" }).end(JSON.stringify({ objects }));
}
