// Code generated for the test, which must not count it. DO NOT EDIT.

package ring

func (box[T]) generated() {}
