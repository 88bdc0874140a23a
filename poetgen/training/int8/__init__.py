"""Training in int8 on a CPU, which the setting `cpu_int8` asks for."""
