"""Pictures. Only `scenes` may be imported without the cost of matplotlib."""
