package decide

import "encoding/json"

// encode returns a value of the API's types as JSON, which cannot fail for them.
func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// same reports whether two values would be stored alike.
func same[T any](a, b T) bool {
	return string(encode(a)) == string(encode(b))
}
