import fs from "node:fs";

const CHANGES = ["mkdir", "writeFile", "copyFile", "link", "chmod", "rename", "unlink", "rm", "rmdir"];
const NEED_SPACE = ["mkdir", "writeFile", "copyFile", "link"];
const failure = (code) => Object.assign(new Error(`${code}: made to fail`), { code });

/** Nothing that a process does after this reaches the disk, which is all that a kill means to the files. */
export const KILL = { calls: CHANGES, lasts: true, strike: () => failure("EKILLED") };

export const FULL_DISK = {
  calls: NEED_SPACE,
  lasts: true,
  strike(name, [file], real) {
    // A full disk still creates the file, and leaves it empty.
    if (name === "writeFile") real(file, "");
    return failure("ENOSPC");
  },
};

export const ONE_FAILURE = { calls: CHANGES, strike: () => failure("EIO") };

export const race = (edit) => ({ calls: CHANGES, strike: () => void edit() });

/** Runs `work`, and lets a fault strike just before its nth change to the disk. The fault returns what to throw. */
export async function withFault({ calls, lasts, strike }, nth, work) {
  let [left, isInside] = [nth, false];
  const originals = calls.map((name) => [name, fs[`${name}Sync`]]);
  for (const [name, real] of originals) {
    fs[`${name}Sync`] = (...args) => {
      if (isInside) return real(...args);
      isInside = true;
      try {
        const error = (left-- === 0 || (lasts && left < 0)) && strike(name, args, real);
        if (error) throw error;
        return real(...args);
      } finally {
        isInside = false;
      }
    };
  }
  try {
    return { result: await work(), hasStruck: left < 0 };
  } finally {
    for (const [name, real] of originals) fs[`${name}Sync`] = real;
  }
}
