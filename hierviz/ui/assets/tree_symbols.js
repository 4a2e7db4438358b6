// The marks that figures give to classes, by Plotly's names for them, as SVG paths of radius about 1.

// Corners around a circle, starting from `first` turns past the top. The radii repeat.
function around(corners, radii, first = 0) {
  const corner = (_, i) => {
    const [angle, radius] = [2 * Math.PI * (first + i / corners), radii[i % radii.length]];
    return `${(radius * Math.sin(angle)).toFixed(2)} ${(-radius * Math.cos(angle)).toFixed(2)}`;
  };
  return `M${Array.from({ length: corners }, corner).join("L")}Z`;
}

export const SYMBOLS = {
  circle: "M1 0A1 1 0 1 1 -1 0A1 1 0 1 1 1 0",
  square: around(4, [1.3], 1 / 8),
  diamond: around(4, [1.3]),
  "triangle-up": around(3, [1.3]),
  "triangle-right": around(3, [1.3], 1 / 4),
  "triangle-down": around(3, [1.3], 1 / 2),
  "triangle-left": around(3, [1.3], 3 / 4),
  pentagon: around(5, [1.15]),
  star: around(10, [1.4, 0.6]),
  hexagram: around(12, [1.3, 0.75]),
  hourglass: "M-1 -1H1L-1 1H1Z",
  bowtie: "M-1 -1V1L1 -1V1Z",
};
