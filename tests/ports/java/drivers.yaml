file: Driver.java
build: javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -d classes @FLAGS@ Driver.java @PORT@
run: java -cp classes @FLAGS@ Driver
source: |
  import java.util.*;

  public class Driver {
      static float[] narrow(double[] values) {
          float[] floats = new float[values.length];
          for (int j = 0; j < values.length; j++) floats[j] = (float) values[j];
          return floats;
      }

      @SuppressWarnings("unchecked")
      static <T> T field(Object owner, String name) throws Exception {
          var field = owner.getClass().getDeclaredField(name);
          field.setAccessible(true);
          return (T) field.get(owner);
      }

      public static void main(String[] words) throws Exception {
          double[] numbers = Arrays.stream(words).skip(1).mapToDouble(Double::parseDouble).toArray();
          int d = numbers.length / 3;
          double eps = numbers[0];
          double[] x = Arrays.copyOfRange(numbers, 1, 1 + d), y = x;
          double[] gamma = Arrays.copyOfRange(numbers, 1 + d, 1 + 2 * d);
          double[] beta = Arrays.copyOfRange(numbers, 1 + 2 * d, 1 + 3 * d);
          @CALLS@
          for (double value : y) System.out.println(value);
      }
  }
call: if (words[0].equals("@NAME@")) { @CODE@ }
fixtures:
  Records.java:
    calls:
      Norm: y = new Records.Norm(gamma, eps).forward(x).output();
      configured: y = Records.configured(x, gamma, new Records.Config(1, "", eps));
  Vectors.java:
    flags: --add-modules=jdk.incubator.vector
    # The order in which reduceLanes adds is unspecified.
    ulps: 4
    calls:
      Vectors.rmsNorm: |
        float[] row = narrow(x);
        Vectors.rmsNorm(row, narrow(gamma), (float) eps);
        Arrays.setAll(y, j -> row[j]);
  Tensors.java:
    calls:
      withCache: |
        int[] dims = {d};
        y = Tensors.withCache(new Tensors.Shaped(x, dims), new Tensors.Shaped(gamma, dims), eps).output().values();
  Owners.java:
    calls:
      Heir: var heir = new Owners.Heir(); heir.weight = gamma; y = heir.forward(x);
      Factory: y = Owners.Factory.of(gamma).forward(x);
  project/nn/layers/LayerNorm.java:
    build: javac -d classes Driver.java LayerNorm.java Layer.java Settings.java ../math/Rows.java
    calls:
      LayerNorm.forward: |
        var settings = new nn.layers.Settings();
        for (var field : settings.getClass().getDeclaredFields()) {
            field.setAccessible(true);
            if (field.getName().equals("hiddenSize")) field.set(settings, d);
            if (field.getName().equals("layerNormEps")) field.set(settings, eps);
        }
        var norm = new nn.layers.LayerNorm(settings);
        System.arraycopy(gamma, 0, field(norm, "gamma"), 0, d);
        System.arraycopy(beta, 0, field(norm, "beta"), 0, d);
        y = norm.forward(x);
  Fields.java:
    calls:
      KeepsOutput: var norm = new Fields.KeepsOutput(); norm.weight = gamma; norm.forward(x); y = norm.output;
  Containers.java:
    calls:
      streamed: y = Containers.streamed(x, eps, gamma).toArray();
  Algorithms.java:
    calls:
      Solution.layerNorm: y = new Solution().layerNorm(x, beta, gamma, eps);
