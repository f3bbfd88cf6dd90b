package ring

func b() { new(box[int]).open() }

var _ outsider // Using a type is not a call.
