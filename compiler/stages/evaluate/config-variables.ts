/** The entry point `skillc/variables`. A build puts the config's values in its place, so this only gives the type. */

function outsideBuild(): never {
  throw new Error("skillc/variables works only in a module that skillc builds. In a test, use compileAgent().");
}

const variables: Readonly<Record<string, string | number | boolean>> = outsideBuild();

export default variables;
