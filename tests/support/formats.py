"""A small network in each of the field's formats: its text, or its files' by name."""

MPX = """-- a comment
#TYPE
multiplex
#LAYERS
talk,UNDIRECTED
likes,DIRECTED
mutual,DIRECTED
#ACTOR ATTRIBUTES
age, NUMERIC
role,STRING
#EDGE ATTRIBUTES
likes,rank,NUMERIC
#ACTORS
ann,31,NA
alone,NA,boss
#EDGES
ann,bob,talk
bob,ann,talk
bob,ann,likes,3
ann,bob,likes,2
cy,ann,likes,1
bob,cy,mutual
cy,bob,mutual
"""
COMUNE = {
    "x_multiplex.edges": "1 1 2 0.5\n2 3 1 2\n1 2 1 1\n",
    "x_layers.txt": "layerID layerLabel\n2 work\n1 talk\n3 unused\n",
    "x_nodes.txt": 'nodeID nodeLabel nodeLat\n1 Ann 1.5\n2 "Bo Li" NA\n3 Ann 2\n4 007 -3\n',
}
PAJEK = (
    '*Vertices 4\n1 "Ann A" 0.1 0.2\n2 "O&#39;Neil"\n3 cy\n'
    "*Arcs\n1 2 2\n2 1 2.0\n3 3\n*Edges\n4 1\n"
)
INFOMAP = (
    '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Multilayer\n1 1 1 2 3\n2 2 2 1\n1 1 2 3 1\n1 1 2 1 1\n'
    "*Intra\n2 2 2 4\n*Inter\n2 2 1 0.5\n"
)
GRAPHML = """<?xml version="1.0"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="k" for="edge" attr.name="relation" attr.type="string"><default>talk</default></key>
<key id="w" for="edge" attr.name="weight" attr.type="double"/>
<key id="n" for="node" attr.name="name" attr.type="string"/>
<key id="a" for="node" attr.name="age" attr.type="int"/>
<graph edgedefault="undirected">
<node id="n0"><data key="n">A &amp; B</data><data key="a">3</data></node>
<node id="n1"><data key="n">Twin</data></node>
<node id="n2"><data key="n">Twin</data></node>
<edge source="n1" target="n0"><data key="w">2.5</data></edge>
<edge source="n2" target="n1" directed="true"><data key="k">likes</data></edge>
</graph>
</graphml>
"""
NETZSCHLEUDER = {
    "calls_edges.csv": "# source, target, duration\n0,1,30\n1,0,-1\n",
    "calls_nodes.csv": '# index, id, female, _pos\n0,10,0,"array([1, 2])"\n'
    '1,30,1,"array([3, 4])"\n',
    "sms_edges.csv": "# source, target\n0,1\n",
    "sms_nodes.csv": "# index, id\n0,30\n1,20\n",
}
MUXVIZ = {
    "x_config.txt": "data/X/one.edges;First;data/X/layout.txt\n"
    "data/X/two.edges;;data/X/layout.txt\n",
    "one.edges": "1 2 4\n",
    "two.edges": "3 2\n",
    "layout.txt": "nodeX nodeID nodeLabel\n0.5 1 a\n1 2 b\n2 3 c\n3 4 Big D\n",
}
