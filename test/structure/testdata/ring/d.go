package ring

type outsider struct{}

func d() { a() }
