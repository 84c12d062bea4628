package denoising

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// solveDecoder sets W to the best for C, and the loss to what they leave.
//
// The units are first mixed so that C'Z C = I. Column j is then predicted by C without its row c. With u
// the same row of Z C, z Z's diagonal and r = u - z c, its weights solve (I - u u'/z + r r'/z) w = r,
// and so lie in the plane of u and r.
func (o *optimizer[T]) solveDecoder(ctx context.Context) error {
	if err := o.apply(ctx, o.image, o.encoder); err != nil {
		return err
	}
	whitening, _ := linalg.Whiten(kernel.Cross(o.encoder, o.image))
	o.mix(whitening, &o.encoder, &o.image)
	gains := make([]float64, o.basis.Rows)
	o.eachRow(func(j int) {
		u, w, z := o.image.Row(j), o.basis.Row(j), o.diagonal[j]
		clear(w)
		if o.squares[j] == 0 {
			return
		}
		kernel.Axpy(w, T(-z), o.encoder.Row(j), u)
		uu, ur, rr := float64(kernel.Dot(u, u)), float64(kernel.Dot(u, w)), float64(kernel.Dot(w, w))
		// At full rank, z = uu, and the system is singular along a direction that changes nothing.
		along := ur / (max(0, z-uu) + 100*kernel.Epsilon[T]()*z)
		share := 1 / (1 + (along*ur+rr)/z)
		scale(w, share)
		kernel.Axpy(w, T(share*along), u, w)
		gains[j] = share * (along*ur + rr)
	})
	o.loss = floats.Sum(o.squares) - floats.Sum(gains)

	// With W'W diagonal, the encoder's steps need no dense product.
	var axes linalg.Matrix
	o.curvatures, axes = linalg.Eigen(kernel.Gram(o.basis), o.basis.Cols)
	o.mix(axes, &o.encoder, &o.image, &o.basis)
	return nil
}

// mix multiplies each matrix by m.
func (o *optimizer[T]) mix(m linalg.Matrix, matrices ...*kernel.Dense[T]) {
	factor := kernel.Convert[T](m)
	for _, a := range matrices {
		kernel.MulInPlace(*a, factor)
	}
}

// bend sets o.bent to half the loss's Hessian by C, times p, given Z p in o.image. With δ and ε the
// diagonals of p W' and of Z (p W')°, that is Z (p W'W - δ W) - ε W.
//
// With target, it is half the gradient at C = p instead, which also has - (M'M)° W = - (Z - diag Z) W.
func (o *optimizer[T]) bend(ctx context.Context, p kernel.Dense[T], target bool) error {
	curvatures, extra := kernel.Convert[T](kernel.Shape(o.curvatures, 1, p.Cols)).Data, T(0)
	if target {
		extra = 1
	}
	o.eachRow(func(j int) {
		w, spare, bent, image := o.basis.Row(j), o.spare.Row(j), o.bent.Row(j), o.image.Row(j)
		delta := kernel.Dot(p.Row(j), w) + extra
		epsilon := kernel.Dot(image, w) - T(o.diagonal[j])*delta
		for u, v := range image {
			spare[u], bent[u] = -delta*w[u], v*curvatures[u]-(epsilon+T(o.penalties[j])*delta)*w[u]
		}
	})
	return o.addGram(ctx, o.bent, o.spare)
}

// improveEncoder takes conjugate-gradient steps, preconditioned by Z's diagonal and by W'W.
func (o *optimizer[T]) improveEncoder(ctx context.Context) error {
	if err := o.bend(ctx, o.encoder, true); err != nil {
		return err
	}
	o.residual, o.bent = o.bent, o.residual // it is the gradient, so the steps go against their direction
	inverses := make([]T, len(o.curvatures))
	for u, curvature := range o.curvatures {
		if curvature > 10*kernel.Epsilon[T]()*o.curvatures[0] {
			inverses[u] = T(1 / curvature)
		}
	}
	last := math.Inf(1)
	for range steps {
		o.eachRow(func(j int) {
			spare, over := o.spare.Row(j), T(o.over(j))
			for u, v := range o.residual.Row(j) {
				spare[u] = v * over * inverses[u]
			}
		})
		size := kernel.Inner(o.spare, o.residual)
		kernel.AddScaled(o.direction, T(size/last), o.direction, o.spare)
		last = size
		if err := o.apply(ctx, o.image, o.direction); err != nil {
			return err
		}
		if err := o.bend(ctx, o.direction, false); err != nil {
			return err
		}
		// Past this, the loss has nothing to gain but rounding.
		curvature := kernel.Inner(o.direction, o.bent)
		if !(curvature > 0 && size > math.Pow(10*kernel.Epsilon[T](), 2)*floats.Sum(o.squares)) {
			break
		}
		kernel.AddScaled(o.encoder, T(-size/curvature), o.direction, o.encoder)
		kernel.AddScaled(o.residual, T(-size/curvature), o.bent, o.residual)
	}
	return nil
}
