mod layers;
mod tensor;

pub use tensor::*;
pub use tokenizers::Tokenizer;
