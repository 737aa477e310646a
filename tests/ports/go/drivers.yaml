# A test of the package, as nothing else can call what it does not export.
file: driver_test.go
build: go test -c -vet=off -o driver driver_test.go @PORT@
run: ./driver
source: |
  @PACKAGE@

  import ("fmt"; "os"; "strconv"; "testing")

  func TestMain(*testing.M) {
      var numbers []float64
      for _, word := range os.Args[2:] {
          number, _ := strconv.ParseFloat(word, 64)
          numbers = append(numbers, number)
      }
      d := len(numbers) / 3
      eps, x, gamma, beta := numbers[0], numbers[1:][:d:d], numbers[1+d:][:d:d], numbers[1+2*d:]
      _, _, _ = eps, gamma, beta
      y := x
      switch os.Args[1] {
      @CALLS@
      }
      for _, value := range y { fmt.Println(value) }
  }
call: 'case "@NAME@": @CODE@'
fixtures:
  slices.go:
    calls:
      rmsNormLiteral: y = rmsNormLiteral(x, gamma, eps)
      rmsNormAppend: y = nil; rmsNormAppend(&y, x, gamma, eps)
      Embedding.RMSNorm: 'y = Embedding{Options{Weight: gamma, Epsilon: eps}}.RMSNorm(x)'
      Vector.RMSNorm: Vector(x).RMSNorm(gamma, eps)
  generics.go:
    calls:
      RMSNorm: y = RMSNorm(x, gamma, eps)
      LayerNorm.Forward: y = NewLayerNorm(gamma, beta, eps).Forward(x)
  cgo.go:
    calls:
      rmsNorm: rmsNorm(x, gamma, eps)
  module/norm/norm.go:
    calls:
      RMSNorm: RMSNorm(x, gamma, 1, d, eps)
  results.go:
    calls:
      twoArrays: y = twoArrays(x, gamma, eps).Output
      Keeper.Forward: 'keeper := Keeper{weight: gamma, eps: eps}; keeper.Forward(x); y = keeper.output'
