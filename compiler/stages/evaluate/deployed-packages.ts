/**
 * Decides which npm packages dynamic.js imports by name, and which it contains. A deployment has only the packages that
 * the project itself depends on, not those of a workspace package whose code is compiled in.
 */

import type { Plugin } from "esbuild";
import { path } from "../../../runtime/adapters/node-builtins.js";
import { attempt } from "../../base/fs/errors.js";
import { packageFolderOf, realPath } from "../../base/fs/paths.js";
import { placeOfImport, sourceText } from "../../core/diagnostics/source-text.js";
import { COMMON_OPTIONS, type Context, esbuild } from "./bundle.js";
import { packagesPlugin, resolveNatively } from "./imports.js";

const LOCATION_MARKER = "__skillcLocation";

/** Lists the files that importing `file` loads, or returns `undefined` if they work only where they are installed. */
async function portableFiles(file: string, root: string): Promise<string[] | undefined> {
  const result = await esbuild()
    .build({
      ...COMMON_OPTIONS,
      entryPoints: [file],
      absWorkingDir: root,
      metafile: true,
      external: ["skillc"],
      define: {
        __dirname: LOCATION_MARKER,
        __filename: LOCATION_MARKER,
        "import.meta": LOCATION_MARKER,
        "require.resolve": LOCATION_MARKER,
      },
      logOverride: { "unsupported-require-call": "error", "unsupported-dynamic-import": "error" },
    })
    .catch(() => undefined);
  if (!result || result.outputFiles[0]?.text.includes(LOCATION_MARKER)) return undefined;
  return Object.keys(result.metafile.inputs).map((input) => path.resolve(root, input));
}

export function deployedPackagesPlugin({ root: givenRoot, report }: Context): Plugin {
  const root = realPath(givenRoot);
  const projectPackage = packageFolderOf(root);
  const manifest = attempt(() => JSON.parse(sourceText(path.join(projectPackage ?? root, "package.json"))));
  const isListed = (name: string, ...keys: string[]): boolean => keys.some((key) => manifest?.[key]?.[name]);
  const compiledIn = new Set<string>();

  return packagesPlugin(async (args, file, build) => {
    if (compiledIn.has(args.importer)) return undefined;
    const name = /^(?:@[^/]+\/)?[^/]+/.exec(args.path)?.[0] as string;
    const isOwnImport = args.namespace !== "file" || packageFolderOf(args.resolveDir) === projectPackage;
    const isDeployed = isListed(name, "dependencies", "optionalDependencies", "peerDependencies");
    const resolvesFromRoot = (await resolveNatively(build, args.path, { ...args, resolveDir: root })).path === file;
    const place = () => placeOfImport(path.join(givenRoot, path.relative(root, args.importer)), name);

    if (resolvesFromRoot && (isOwnImport || isDeployed)) {
      if (!isDeployed && args.namespace === "file" && isListed(name, "devDependencies"))
        report("unlisted-package", place(), name);
      return args.path;
    }
    const files = await portableFiles(file, root);
    for (const each of files ?? []) compiledIn.add(each);
    if (files) return undefined;
    // npm and Yarn hoist a workspace package's dependencies, so one that resolves from the root may still be deployed.
    report(resolvesFromRoot ? "unlisted-package" : "undeployed-package", place(), name);
    return args.path;
  });
}
