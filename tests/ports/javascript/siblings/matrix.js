export class Matrix {
  constructor(rows, cols) {
    this.rows = rows;
    this.cols = cols;
    this.data = Array.from({ length: rows }, () => new Array(cols).fill(0));
  }

  get(r, c) {
    return this.data[r][c];
  }

  map(change) {
    const changed = new Matrix(this.rows, this.cols);
    changed.data = this.data.map((row, r) => row.map((value, c) => change(value, r, c)));
    return changed;
  }

  rowMeans() {
    return this.data.map((row) => row.reduce((sum, value) => sum + value, 0) / this.cols);
  }
}
