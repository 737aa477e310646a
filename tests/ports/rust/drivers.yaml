file: driver.rs
build: rustc --edition 2021 -o driver driver.rs
run: ./driver
source: |
  include!("@PORT@");

  fn main() {
      let words: Vec<String> = std::env::args().collect();
      let numbers: Vec<f64> = words[2..].iter().map(|word| word.parse().unwrap()).collect();
      let (eps, d) = (numbers[0], numbers.len() / 3);
      let (x, gamma, beta) = (&numbers[1..][..d], &numbers[1 + d..][..d], &numbers[1 + 2 * d..]);
      let narrow = |values: &[f64]| values.iter().map(|&value| value as f32).collect::<Vec<_>>();
      let y: Vec<f64> = match words[1].as_str() {
          @CALLS@
          _ => x.to_vec(),
      };
      y.iter().for_each(|value| println!("{value}"));
  }
call: '"@NAME@" => { @CODE@ }'
fixtures:
  generics.rs:
    calls:
      rms_norm: rms_norm(&[x], gamma, eps).remove(0)
      RmsNorm.forward: RmsNorm::new(gamma, eps).forward(x)
  fixed_width.rs:
    calls:
      rms_norm: rms_norm(x.try_into().unwrap(), gamma.try_into().unwrap(), eps).to_vec()
  results.rs:
    calls:
      layer_norm: layer_norm(x, gamma, beta, eps).unwrap().0
  containers.rs:
    calls:
      rms_norm: rms_norm(x, gamma.into(), &eps).to_vec()
      pushed.rms_norm: let mut y = vec![]; pushed::rms_norm(x, gamma, eps, &mut y); y
      flat.rms_norm: flat::rms_norm(&mut narrow(x), &narrow(gamma), d, eps as f32).iter().map(|&y| y.into()).collect()
  tensors.rs:
    calls:
      Tensor.rms_norm: |
        let tensor = Tensor { data: narrow(x), shape: [d, 0, 0, 0], ndim: 1 };
        tensor.rms_norm(&narrow(gamma), eps as f32).1.data.iter().map(|&y| y.into()).collect()
