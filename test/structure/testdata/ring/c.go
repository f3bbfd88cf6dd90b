package ring

type box[T any] struct{}

func (*box[T]) open() func() { return a }
func (box[T]) close()        {}
