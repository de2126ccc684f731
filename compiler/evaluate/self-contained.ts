import { fs } from "../../runtime/adapters/node-builtins.js";
import { GENERATED_MARK } from "../model/output-files.js";
import { distFile } from "../util/package-files.js";
import { COMMON_OPTIONS, esbuild } from "./bundle.js";

/** Puts the runtime and dynamic.js into the index.js of `--bundle`. */
export async function selfContained(index: string, dynamic: string | undefined): Promise<string> {
  const { outputFiles } = await esbuild().build({
    ...COMMON_OPTIONS,
    platform: "neutral",
    stdin: { contents: index, sourcefile: "index.js" },
    banner: { js: `// ${GENERATED_MARK}` },
    plugins: [
      {
        name: "parts",
        setup(build) {
          build.onResolve({ filter: /./ }, ({ path, namespace }) =>
            namespace === "part" ? { path, external: true } : { path, namespace: "part" },
          );
          build.onLoad({ filter: /./, namespace: "part" }, ({ path }) => ({
            contents: path === "skillc" ? fs.readFileSync(distFile("runtime.js")) : dynamic,
          }));
        },
      },
    ],
  });
  return outputFiles[0]?.text as string;
}
