//! Makes an int8 ONNX model of a DINOv2, from the two files that the model hub has of it.

use pinscribe_proto::{Pixels, TaxaNetwork};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::onnx::{Attribute, Graph};
use super::{IMAGENET_MEAN, IMAGENET_SPREAD};
use crate::{Error, Result};

/// Patches each way.
const GRID: usize = 16;
/// How deep the layers are whose tokens count. Earlier ones keep the texture and colour that the
/// last has learnt to ignore.
const TWELFTHS_SHOWN: [usize; 4] = [5, 7, 9, 11];
/// Seven-bit weights cannot overflow on processors without VNNI.
const LARGEST_WEIGHT: f32 = 63.0;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    patch_size: usize,
    layer_norm_eps: f32,
}

struct Builder<'a> {
    config: Config,
    weights: SafeTensors<'a>,
    graph: Graph,
}

fn unfit(cause: impl std::fmt::Display) -> Error {
    Error::Refused(format!("it is no DINOv2 as the model hub keeps them: {cause}"))
}

/// The network gives the tokens of some layers, each with the class token first.
pub fn dino(config: &[u8], weights: &[u8]) -> Result<TaxaNetwork> {
    let config: Config = serde_json::from_slice(config).map_err(unfit)?;
    if config.model_type != "dinov2" || config.hidden_size * config.patch_size == 0 {
        return Err(unfit(format!("its type is {}", config.model_type)));
    }
    let (side, layers) = (GRID * config.patch_size, config.num_hidden_layers);
    let weights = SafeTensors::deserialize(weights).map_err(unfit)?;
    let mut builder = Builder { config, weights, graph: Graph::default() };
    let (mut tokens, mut shown) = (builder.embed(side)?, vec![]);
    let depths = TWELFTHS_SHOWN.map(|twelfths| (twelfths * layers).div_ceil(12));
    for layer in 0..depths[depths.len() - 1] {
        tokens = builder.layer(&format!("encoder.layer.{layer}"), &tokens)?;
        if depths.contains(&(layer + 1)) {
            shown.push(builder.normalise("layernorm", &tokens)?);
        }
    }
    let (mut graph, shown) = (builder.graph, Vec::from_iter(shown.iter().map(String::as_str)));
    let all = graph.add("Concat", &shown, vec![Attribute::of_integer("axis", 0)]);
    let all = graph.reshape(&all, &[1, shown.len(), GRID * GRID + 1, builder.config.hidden_size]);
    Ok(TaxaNetwork {
        onnx: graph.finish(&all),
        width: side as u32,
        height: side as u32,
        pixels: Pixels::Dino.into(),
    })
}

impl Builder<'_> {
    /// A tensor whose length is a multiple of `unit`.
    fn tensor(&self, name: &str, unit: usize) -> Result<Vec<f32>> {
        let tensor = self.weights.tensor(name).map_err(unfit)?;
        let values = tensor.data().as_chunks().0;
        if tensor.dtype() != Dtype::F32 || values.is_empty() || values.len() % unit != 0 {
            return Err(unfit(format!("{name} has another size, or is not float32")));
        }
        Ok(values.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
    }

    fn embed(&mut self, side: usize) -> Result<String> {
        let Config { hidden_size: hidden, patch_size: patch, .. } = self.config;
        let name = "embeddings.patch_embeddings.projection";
        let mut kernels = self.tensor(&format!("{name}.weight"), hidden * 3 * patch * patch)?;
        let mut biases = self.tensor(&format!("{name}.bias"), hidden)?;
        // The usual scaling of the pixels goes into the first layer.
        for (kernel, bias) in kernels.chunks_mut(3 * patch * patch).zip(&mut biases) {
            for (channel, plane) in kernel.chunks_mut(patch * patch).enumerate() {
                plane.iter_mut().for_each(|weight| *weight /= IMAGENET_SPREAD[channel]);
                *bias -= plane.iter().sum::<f32>() * IMAGENET_MEAN[channel];
            }
        }
        let positions = self.tensor("embeddings.position_embeddings", hidden)?;
        let (of_class, of_patches) = positions.split_at(hidden);
        let class = self.tensor("embeddings.cls_token", hidden)?;
        let class = Vec::from_iter(class.iter().zip(of_class).map(|(a, b)| a + b));
        let (graph, trained_grid) = (&mut self.graph, (of_patches.len() / hidden).isqrt());

        let inputs = [
            graph.input(&[1, 3, side, side]),
            graph.floats(&[hidden, 3, patch, patch], &kernels),
            graph.floats(&[hidden], &biases),
        ];
        let strides = vec![Attribute::of_integers("strides", &[patch, patch])];
        let patches = graph.add("Conv", &inputs.each_ref().map(String::as_str), strides);
        let places = graph.floats(&[1, trained_grid, trained_grid, hidden], of_patches);
        let places = graph.transpose(&places, &[0, 3, 1, 2]);
        let size = graph.integers(&[1, hidden, GRID, GRID]);
        let places = graph.add(
            "Resize",
            &[&places, "", "", &size],
            vec![Attribute::of_text("mode", "cubic")],
        );
        let patches = graph.add("Add", &[&patches, &places], vec![]);
        let patches = graph.reshape(&patches, &[1, hidden, GRID * GRID]);
        let (patches, class) =
            (graph.transpose(&patches, &[0, 2, 1]), graph.floats(&[1, 1, hidden], &class));
        Ok(graph.add("Concat", &[&class, &patches], vec![Attribute::of_integer("axis", 1)]))
    }

    fn layer(&mut self, name: &str, tokens: &str) -> Result<String> {
        let part = |part: &str| format!("{name}.{part}");
        let normal = self.normalise(&part("norm1"), tokens)?;
        let three =
            ["query", "key", "value"].map(|one| part(&format!("attention.attention.{one}")));
        let joined = self.linear(&three, None, &normal)?;
        let split: [_; 3] =
            self.graph.add_several("Split", &[&joined], vec![Attribute::of_integer("axis", 2)]);
        let heads = vec![Attribute::of_integer("num_heads", self.config.num_attention_heads)];
        let attended =
            self.graph.add(".MultiHeadAttention", &split.each_ref().map(String::as_str), heads);
        let change =
            self.linear(&[part("attention.output.dense")], Some(part("layer_scale1")), &attended)?;
        let tokens = self.graph.add("Add", &[tokens, &change], vec![]);

        let normal = self.normalise(&part("norm2"), &tokens)?;
        let wide = self.linear(&[part("mlp.fc1")], None, &normal)?;
        let wide = self.graph.add(".Gelu", &[&wide], vec![]);
        let change = self.linear(&[part("mlp.fc2")], Some(part("layer_scale2")), &wide)?;
        Ok(self.graph.add("Add", &[&tokens, &change], vec![]))
    }

    fn normalise(&mut self, name: &str, tokens: &str) -> Result<String> {
        let hidden = self.config.hidden_size;
        let [gains, biases] =
            ["weight", "bias"].map(|part| self.tensor(&format!("{name}.{part}"), hidden));
        let [gains, biases] = [gains?, biases?].map(|values| self.graph.floats(&[hidden], &values));
        let epsilon = vec![Attribute::of_float("epsilon", self.config.layer_norm_eps)];
        Ok(self.graph.add("LayerNormalization", &[tokens, &gains, &biases], epsilon))
    }

    /// The outputs of several layers side by side, each times its gain where there are gains.
    fn linear(&mut self, names: &[String], gains: Option<String>, input: &str) -> Result<String> {
        let (mut weights, mut biases) = (vec![], vec![]);
        for name in names {
            let own = self.tensor(&format!("{name}.bias"), 1)?;
            weights.extend(self.tensor(&format!("{name}.weight"), own.len())?);
            biases.extend(own);
        }
        let (outputs, inputs) = (biases.len(), weights.len() / biases.len());
        let gains =
            gains.map(|name| self.tensor(&format!("{name}.lambda1"), outputs)).transpose()?;
        let (mut levels, mut steps) = (vec![0; weights.len()], vec![]);
        for (output, row) in weights.chunks_exact(inputs).take(outputs).enumerate() {
            let gain = gains.as_ref().map_or(1.0, |gains| gains[output]);
            let step =
                row.iter().fold(1e-12, |most: f32, weight| most.max(weight.abs())) / LARGEST_WEIGHT;
            for (input, weight) in row.iter().enumerate() {
                levels[input * outputs + output] = (weight / step).round() as i8;
            }
            steps.push(step * gain);
            biases[output] *= gain;
        }
        let graph = &mut self.graph;
        let levels = graph.bytes(&[inputs, outputs], &levels);
        let [steps, biases] = [steps, biases].map(|values| graph.floats(&[outputs], &values));
        Ok(graph.add(".DynamicQuantizeMatMul", &[input, &levels, &steps, "", &biases], vec![]))
    }
}
