exports.meanSquare = (values) =>
  values.reduce((sum, value) => sum + value * value, 0) / values.length;
