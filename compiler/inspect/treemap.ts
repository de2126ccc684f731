export interface Tile {
  label: string;
  tokens: number;
  /** The element that it leads to. */
  anchor?: string;
}

/** In percent of the whole. */
export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

const MOST_TILES = 40;
/** The map is about twice as wide as high, and labels want wide tiles. */
const STRETCH = 0.9;

const total = (tiles: readonly Tile[]): number => tiles.reduce((sum, tile) => sum + tile.tokens, 0);

function split(tiles: Tile[], box: Box): (Tile & Box)[] {
  if (tiles.length <= 1) return tiles.map((tile) => ({ ...tile, ...box }));
  let count = 1;
  while (count < tiles.length - 1 && total(tiles.slice(0, count + 1)) <= total(tiles) / 2) count++;
  const share = total(tiles.slice(0, count)) / total(tiles);
  const [start, size] = box.width * STRETCH > box.height ? (["left", "width"] as const) : (["top", "height"] as const);
  return [
    ...split(tiles.slice(0, count), { ...box, [size]: box[size] * share }),
    ...split(tiles.slice(count), { ...box, [start]: box[start] + box[size] * share, [size]: box[size] * (1 - share) }),
  ];
}

/** Gives each tile an area by its tokens. All but the largest share one. */
export function layOut(tiles: readonly Tile[]): (Tile & Box)[] {
  const sorted = tiles.filter((tile) => tile.tokens > 0).sort((a, b) => b.tokens - a.tokens);
  const rest = sorted.length > MOST_TILES + 1 ? sorted.splice(MOST_TILES) : [];
  if (rest.length > 0) sorted.push({ label: `${rest.length} smaller skills`, tokens: total(rest) });
  return split(sorted, { left: 0, top: 0, width: 100, height: 100 });
}
