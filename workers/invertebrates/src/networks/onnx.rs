//! Writes ONNX graphs. The messages are the few of `onnx.proto` that this takes, by their numbers.

use prost::Message;

const IR_VERSION: i64 = 8;
const OPSET: i64 = 17;
/// The operators that ONNX Runtime adds to the standard's.
const RUNTIME_DOMAIN: &str = "com.microsoft";
const FLOAT: i32 = 1;
const INT8: i32 = 3;
const INT64: i32 = 7;

#[derive(Message)]
struct Model {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(message, optional, tag = "7")]
    graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    opsets: Vec<Opset>,
}

#[derive(Message)]
struct Opset {
    #[prost(string, tag = "1")]
    domain: String,
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    constants: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    inputs: Vec<Value>,
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<Value>,
}

#[derive(Message)]
struct Node {
    #[prost(string, repeated, tag = "1")]
    inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    outputs: Vec<String>,
    #[prost(string, tag = "4")]
    operator: String,
    #[prost(message, repeated, tag = "5")]
    attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(float, optional, tag = "2")]
    float: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    integer: Option<i64>,
    #[prost(string, optional, tag = "4")]
    text: Option<String>,
    #[prost(int64, repeated, tag = "8")]
    integers: Vec<i64>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

#[derive(Message)]
struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    shape: Vec<i64>,
    #[prost(int32, tag = "2")]
    element: i32,
    #[prost(string, tag = "8")]
    name: String,
    #[prost(bytes = "vec", tag = "9")]
    data: Vec<u8>,
}

#[derive(Message)]
struct Value {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "2")]
    kind: Option<Kind>,
}

#[derive(Message)]
struct Kind {
    #[prost(message, optional, tag = "1")]
    tensor: Option<TensorKind>,
}

#[derive(Message)]
struct TensorKind {
    #[prost(int32, tag = "1")]
    element: i32,
    #[prost(message, optional, tag = "2")]
    shape: Option<Dimensions>,
}

#[derive(Message)]
struct Dimensions {
    #[prost(message, repeated, tag = "1")]
    all: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, tag = "1")]
    length: i64,
}

impl Attribute {
    fn named(name: &str, kind: i32) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    pub fn of_float(name: &str, value: f32) -> Self {
        Self { float: Some(value), ..Self::named(name, 1) }
    }

    pub fn of_integer(name: &str, value: usize) -> Self {
        Self { integer: Some(value as i64), ..Self::named(name, 2) }
    }

    pub fn of_text(name: &str, value: &str) -> Self {
        Self { text: Some(value.into()), ..Self::named(name, 3) }
    }

    pub fn of_integers(name: &str, values: &[usize]) -> Self {
        Self { integers: signed(values), ..Self::named(name, 7) }
    }
}

fn signed(values: &[usize]) -> Vec<i64> {
    values.iter().map(|&value| value as i64).collect()
}

fn floats(name: &str, shape: Option<&[usize]>) -> Value {
    let dimensions = |shape| signed(shape).into_iter().map(|length| Dimension { length }).collect();
    let shape = shape.map(|shape| Dimensions { all: dimensions(shape) });
    let tensor = Some(TensorKind { element: FLOAT, shape });
    Value { name: name.into(), kind: Some(Kind { tensor }) }
}

/// Each method returns the name of the value that it adds.
impl Graph {
    pub fn input(&mut self, shape: &[usize]) -> String {
        self.inputs.push(floats("image", Some(shape)));
        "image".into()
    }

    fn constant(&mut self, element: i32, shape: &[usize], data: Vec<u8>) -> String {
        let name = format!("c{}", self.constants.len());
        self.constants.push(Tensor { shape: signed(shape), element, name: name.clone(), data });
        name
    }

    pub fn floats(&mut self, shape: &[usize], values: &[f32]) -> String {
        self.constant(FLOAT, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub fn bytes(&mut self, shape: &[usize], values: &[i8]) -> String {
        self.constant(INT8, shape, values.iter().map(|value| value.cast_unsigned()).collect())
    }

    pub fn integers(&mut self, values: &[usize]) -> String {
        let data = signed(values).into_iter().flat_map(i64::to_le_bytes).collect();
        self.constant(INT64, &[values.len()], data)
    }

    /// An operator of ONNX Runtime's own is written with a dot before it.
    pub fn add_several<const N: usize>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: Vec<Attribute>,
    ) -> [String; N] {
        let outputs: [String; N] = std::array::from_fn(|at| format!("n{}-{at}", self.nodes.len()));
        self.nodes.push(Node {
            inputs: inputs.iter().map(|&input| input.into()).collect(),
            outputs: outputs.to_vec(),
            operator: operator.trim_start_matches('.').into(),
            attributes,
            domain: if operator.starts_with('.') { RUNTIME_DOMAIN.into() } else { String::new() },
        });
        outputs
    }

    pub fn add(&mut self, operator: &str, inputs: &[&str], attributes: Vec<Attribute>) -> String {
        let [output] = self.add_several(operator, inputs, attributes);
        output
    }

    pub fn reshape(&mut self, value: &str, shape: &[usize]) -> String {
        let shape = self.integers(shape);
        self.add("Reshape", &[value, &shape], vec![])
    }

    pub fn transpose(&mut self, value: &str, order: &[usize]) -> String {
        self.add("Transpose", &[value], vec![Attribute::of_integers("perm", order)])
    }

    /// The bytes of a model that gives `output`.
    pub fn finish(mut self, output: &str) -> Vec<u8> {
        (self.name, self.outputs) = ("backbone".into(), vec![floats(output, None)]);
        let opsets = [("", OPSET), (RUNTIME_DOMAIN, 1)];
        let opsets = opsets.map(|(domain, version)| Opset { domain: domain.into(), version });
        Model { ir_version: IR_VERSION, graph: Some(self), opsets: opsets.into() }.encode_to_vec()
    }
}
