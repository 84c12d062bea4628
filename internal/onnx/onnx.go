// Package onnx builds ONNX graphs of float32 matrices.
package onnx

import (
	"fmt"
	"maps"
	"slices"

	schema "github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
)

// Opset is the version of the standard operators that graphs use.
const Opset = 13

// Value names an input, a constant or the result of an operator.
type Value = string

// Graph is a list of operators. Element-wise ones repeat a side of length one.
type Graph struct {
	proto  schema.GraphProto
	values int
}

func (g *Graph) newValue(kind string) Value {
	g.values++
	return fmt.Sprint(kind, "_", g.values)
}

// described is a matrix of any height.
func described(name string, columns int) *schema.ValueInfoProto {
	shape := &schema.TensorShapeProto{Dim: []*schema.TensorShapeProto_Dimension{
		{Value: &schema.TensorShapeProto_Dimension_DimParam{DimParam: "height"}},
		{Value: &schema.TensorShapeProto_Dimension_DimValue{DimValue: int64(columns)}},
	}}
	tensor := &schema.TypeProto_Tensor{ElemType: int32(schema.TensorProto_FLOAT), Shape: shape}
	return &schema.ValueInfoProto{Name: name, Type: &schema.TypeProto{Value: &schema.TypeProto_TensorType{TensorType: tensor}}}
}

// Input declares one.
func (g *Graph) Input(name string, columns int) Value {
	g.proto.Input = append(g.proto.Input, described(name, columns))
	return name
}

// Output gives the last operator's result that name.
func (g *Graph) Output(name string, columns int) {
	g.proto.Node[len(g.proto.Node)-1].Output[0] = name
	g.proto.Output = append(g.proto.Output, described(name, columns))
}

func (g *Graph) constant(kind schema.TensorProto_DataType, contents []byte, shape ...int64) Value {
	name := g.newValue("constant")
	g.proto.Initializer = append(g.proto.Initializer, &schema.TensorProto{Name: name, DataType: int32(kind), Dims: shape, RawData: contents})
	return name
}

// Matrix is a constant.
func (g *Graph) Matrix(m kernel.Dense[float64]) Value {
	cells := kernel.Convert[float32](m).Data[:m.Rows*m.Cols]
	return g.constant(schema.TensorProto_FLOAT, raw.Bytes(cells), int64(m.Rows), int64(m.Cols))
}

// Row is a constant of one row.
func (g *Graph) Row(values ...float64) Value { return g.Matrix(kernel.Shape(values, 1, len(values))) }

func (g *Graph) whole(value int) Value {
	return g.constant(schema.TensorProto_INT64, raw.Bytes([]int64{int64(value)}), 1)
}

// Op applies the standard operator of that name.
func (g *Graph) Op(name string, inputs ...Value) Value {
	out := g.newValue(name)
	g.proto.Node = append(g.proto.Node, &schema.NodeProto{OpType: name, Input: inputs, Output: []string{out}})
	return out
}

// with gives the last operator an attribute.
func (g *Graph) with(name string, value int64) *schema.NodeProto {
	node := g.proto.Node[len(g.proto.Node)-1]
	node.Attribute = append(node.Attribute, &schema.AttributeProto{Name: name, Type: schema.AttributeProto_INT, I: value})
	return node
}

// MulTransposed is a b'.
func (g *Graph) MulTransposed(a, b Value) Value {
	defer g.with("transB", 1)
	return g.Op("Gemm", a, b)
}

// RowSums has one column.
func (g *Graph) RowSums(a Value) Value { return g.Op("ReduceSum", a, g.whole(1)) }

// Log1p is log(1 + a).
func (g *Graph) Log1p(a Value) Value { return g.Op("Log", g.Op("Add", a, g.Row(1))) }

// TopK keeps the k largest cells of each row, and of equal ones the first. The others become zero.
func (g *Graph) TopK(a Value, k int) Value {
	values, places := g.Op("TopK", a, g.whole(k)), g.newValue("places")
	node := g.with("axis", 1)
	node.Output = append(node.Output, places)
	defer g.with("axis", 1)
	return g.Op("ScatterElements", g.Op("Sub", a, a), places, values)
}

// Marshal returns the file.
func (g *Graph) Marshal(metadata map[string]string) ([]byte, error) {
	const irVersion, mostBytes = 7, 1<<31 - 1
	g.proto.Name = "autoencoder"
	model := &schema.ModelProto{
		IrVersion: irVersion, ProducerName: "lowrank", Graph: &g.proto, OpsetImport: []*schema.OperatorSetIdProto{{Version: Opset}},
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		model.MetadataProps = append(model.MetadataProps, &schema.StringStringEntryProto{Key: key, Value: metadata[key]})
	}
	if size := proto.Size(model); size > mostBytes {
		return nil, fmt.Errorf("it would take %d bytes, and an ONNX file holds at most 2 GiB", size)
	}
	return proto.Marshal(model)
}
