// As much of Unity as the editor script names, to check that script's arithmetic. It prints what it is given.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Web.Script.Serialization;
using UnityEngine;

namespace UnityEngine
{
    public class Object { public virtual string name { get; set; } public static void DestroyImmediate(Object it) { GameObject.all.RemoveAll(each => each.transform.IsIn(it)); (it as Component)?.gameObject.parts.Remove((Component)it); } }
    public static class Debug { public static void Log(string text) { } }
    public struct Vector2 { public float x, y; public Vector2(float x, float y) { this.x = x; this.y = y; } }
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public float magnitude { get { return (float)Math.Sqrt(x * x + y * y + z * z); } }
        public static Vector3 operator +(Vector3 a, Vector3 b) { return new Vector3(a.x + b.x, a.y + b.y, a.z + b.z); }
        public static Vector3 operator -(Vector3 a, Vector3 b) { return new Vector3(a.x - b.x, a.y - b.y, a.z - b.z); }
    }
    public struct Quaternion
    {
        public float x, y, z, w;
        public Quaternion(float x, float y, float z, float w) { this.x = x; this.y = y; this.z = z; this.w = w; }
        public static float Angle(Quaternion a, Quaternion b) { return 115 * (Math.Abs(a.x - b.x) + Math.Abs(a.y - b.y) + Math.Abs(a.z - b.z) + Math.Abs(a.w - b.w)); }
        public static Quaternion Euler(float x, float y, float z) { return new Quaternion(0, (float)Math.Sin(y * Math.PI / 360), 0, (float)Math.Cos(y * Math.PI / 360)); }
        public static Quaternion LookRotation(Vector3 way) { return Euler(0, (float)(Math.Atan2(way.x, way.z) * 180 / Math.PI), 0); }
    }
    public struct Color32
    {
        public byte r, g, b, a;
        public Color32(byte r, byte g, byte b, byte a) { this.r = r; this.g = g; this.b = b; this.a = a; }
        public byte this[int n] { get { return new[] { r, g, b, a }[n]; } }
    }
    public class Component : Object
    {
        public GameObject gameObject;
        public T GetComponent<T>() { return gameObject.GetComponent<T>(); }
        public T[] GetComponentsInChildren<T>(bool all = false) { return gameObject.GetComponentsInChildren<T>(); }
        public Transform transform { get { return gameObject.transform; } }
        public override string name { get { return gameObject.name; } set { gameObject.name = value; } }
    }
    public class Transform : Component, System.Collections.IEnumerable
    {
        public System.Collections.IEnumerator GetEnumerator() { return GameObject.all.Select(each => each.transform).Where(each => each.parent == this).ToList().GetEnumerator(); }
        public Transform parent;
        public Vector3 localPosition, localScale;
        public Quaternion localRotation;
        public void SetParent(Transform to, bool stays) { parent = to; }
        public bool IsIn(Object top) { return gameObject == top || parent != null && parent.IsIn(top); }
        public Transform Find(string wanted) { return GameObject.all.Select(each => each.transform).FirstOrDefault(each => each.parent == this && each.name == wanted); }
    }
    public class GameObject : Object
    {
        public static List<GameObject> all = new List<GameObject>();
        public List<Component> parts = new List<Component>();
        public Transform transform;
        public string tag, scene;
        public bool isStatic, isInstance;
        public void SetActive(bool isActive) { }
        public GameObject(string title) { name = title; transform = AddComponent<Transform>(); all.Add(this); }
        public T AddComponent<T>() where T : Component, new() { var part = new T { gameObject = this }; parts.Add(part); return part; }
        public T GetComponent<T>() { return parts.OfType<T>().FirstOrDefault(); }
        public T[] GetComponentsInChildren<T>() { return all.Where(each => each.transform.IsIn(this)).SelectMany(each => each.parts.OfType<T>()).ToArray(); }
    }
    public class MeshFilter : Component { public Object sharedMesh; }
    public class TextMesh : Component { public string text; }
    public class Collider : Component { }
    public class MeshCollider : Collider { public Object sharedMesh; }
    public class BoxCollider : Collider { }
    public class TerrainCollider : Collider { public TerrainData terrainData; }
    public class CapsuleCollider : Collider { public float radius, height; }
    public class Renderer : Component { public bool enabled; public Material[] sharedMaterials = { new Material(null) }; }
    public class Material : Object { public int renderQueue; public Material(Material like) { } public void SetFloat(string key, float value) { } public void EnableKeyword(string key) { } }
    public struct LOD { public LOD(float height, Renderer[] renderers) { } }
    public class LODGroup : Component { public void SetLODs(LOD[] levels) { } }
    public enum TextureFormat { RGBA32 }
    public class Texture2D : Object
    {
        byte[] bytes;  // The test has put raw RGBA, bottom row first, in place of the PNG.
        public Texture2D(int width, int height, TextureFormat format, bool mips, bool linear) { }
        public void LoadImage(byte[] data) { bytes = data; }
        public Color32[] GetPixels32() { return Enumerable.Range(0, bytes.Length / 4).Select(n => new Color32(bytes[4 * n], bytes[4 * n + 1], bytes[4 * n + 2], bytes[4 * n + 3])).ToArray(); }
    }
    public class TerrainLayer : Object { public Texture2D diffuseTexture, normalMapTexture, maskMapTexture; public Vector2 tileSize; }
    public class TreePrototype { public GameObject prefab; }
    public struct TreeInstance { public int prototypeIndex; public Vector3 position; public float widthScale, heightScale, rotation; public Color32 color, lightmapColor; }
    public class TerrainData : Object
    {
        public int heightmapResolution, alphamapResolution, detailResolution;
        public int holesResolution { get { return heightmapResolution - 1; } }
        public Vector3 size;
        public TerrainLayer[] terrainLayers = { };
        public TreePrototype[] treePrototypes = { };
        public TreeInstance[] treeInstances = { };
        public object[] detailPrototypes = { };
        public float[,] heights;
        public bool[,] solid;
        public float[,,] weights;
        public float[,] GetHeights(int x, int z, int width, int depth) { return heights ?? new float[depth, width]; }
        public float GetInterpolatedHeight(float x, float z) { return size.y * heights[(int)(z * holesResolution + 0.5), (int)(x * holesResolution + 0.5)]; }
        public bool[,] GetHoles(int x, int z, int width, int depth) { return solid ?? new bool[depth, width]; }
        public float[,,] GetAlphamaps(int x, int z, int width, int depth) { return weights; }
        public int[,] GetDetailLayer(int x, int z, int width, int depth, int layer) { return null; }
        public void SetDetailLayer(int x, int z, int layer, int[,] values) { }
        public void SetHeights(int x, int z, float[,] values) { heights = values; }
        public void SetHoles(int x, int z, bool[,] values) { solid = values; }
        public void SetAlphamaps(int x, int z, float[,,] values) { weights = values; }
        public void SetTreeInstances(TreeInstance[] trees, bool snaps) { treeInstances = trees; }
    }
    public class Terrain : Component
    {
        public TerrainData terrainData;
        public bool allowAutoConnect;
        public static GameObject CreateTerrainGameObject(TerrainData data) { var made = new GameObject("Terrain"); made.AddComponent<Terrain>().terrainData = made.AddComponent<TerrainCollider>().terrainData = data; return made; }
    }
    public static class JsonUtility
    {
        static JavaScriptSerializer json = new JavaScriptSerializer { MaxJsonLength = int.MaxValue };
        public static T FromJson<T>(string text) { return json.Deserialize<T>(text); }
        public static string ToJson(object it) { return json.Serialize(it); }
    }
}

namespace UnityEditor
{
    using Object = UnityEngine.Object;
    public class MenuItem : Attribute { public MenuItem(string path) { } }
    public enum TextureImporterType { Default, NormalMap }
    public class AssetImporter { public static AssetImporter GetAtPath(string path) { return File.Exists(path) ? new TextureImporter() : null; } public void SaveAndReimport() { } }
    public class TextureImporter : AssetImporter { public bool sRGBTexture; public TextureImporterType textureType; }
    public static class EditorUtility { public static void SetDirty(Object it) { } }
    public static class AssetDatabase
    {
        static Dictionary<string, Object> made = new Dictionary<string, Object>();
        public static void Refresh() { }
        public static void SaveAssets() { }
        public static void CreateAsset(Object it, string path) { made.Add(path, it); File.WriteAllText(path, ""); }
        public static void DeleteAsset(string path) { made.Remove(path); File.Delete(path); }
        public static bool CopyAsset(string path, string to) { File.Copy(path, to); return true; }
        public static string GenerateUniqueAssetPath(string path) { return path; }
        public static T LoadAssetAtPath<T>(string path) where T : Object
        {
            if (made.ContainsKey(path) || !File.Exists(path)) return made.ContainsKey(path) ? (T)made[path] : null;
            return path.EndsWith(".png") ? new Texture2D(0, 0, 0, false, false) as T : PrefabUtility.MakeAsset(path) as T;
        }
    }
    public static class PrefabUtility
    {
        public static GameObject MakeAsset(string path) { var asset = new GameObject(Path.GetFileNameWithoutExtension(path)); Object.DestroyImmediate(asset); return asset; }
        public static GameObject SaveAsPrefabAsset(GameObject it, string path) { var asset = MakeAsset(path); AssetDatabase.CreateAsset(asset, path); return asset; }
        public static bool IsPartOfPrefabInstance(Component it) { return it.gameObject.isInstance; }
        public static void RecordPrefabInstancePropertyModifications(Object it) { }
        public static Object GetCorrespondingObjectFromSource(Component it) { return it.gameObject.isInstance && it.gameObject.parts.IndexOf(it) < 3 ? it : null; }
        public static Object InstantiatePrefab(GameObject asset, Transform parent)
        {
            var placed = new GameObject(asset.name) { isInstance = true };
            placed.AddComponent<MeshFilter>().gameObject.AddComponent<Renderer>().transform.SetParent(parent, false);
            return placed;
        }
    }
}

namespace UnityEditor.SceneManagement
{
    public class EditorSceneManager
    {
        public static void MarkSceneDirty(string scene) { }
        public static EditorSceneManager GetActiveScene() { return new EditorSceneManager(); }
        public GameObject[] GetRootGameObjects() { return GameObject.all.Where(each => each.transform.parent == null).ToArray(); }
    }
}

// Builds three times. Given a folder, it works on the first level, and takes that folder's files for a new export.
static class Program
{
    static GameObject[] List(string group) { return GameObject.all.Where(each => each.transform.parent?.name == group).ToArray(); }

    static void Work()
    {
        var data = List("Ground")[0].GetComponent<Terrain>().terrainData;
        data.heights[10, 20] += 500 / data.size.y;
        data.solid[11, 21] = false;
        data.terrainLayers[0] = new TerrainLayer { name = "mine" };
        for (int n = 0; n < 10; n++) data.weights[12, 22, n] = n == 7 ? 1 : 0;
        var tree = data.treeInstances[0];
        tree.position = new Vector3(0.25f, 0, 0.5f);
        data.treeInstances = data.treeInstances.Skip(3).Concat(new[] { tree }).ToArray();
        var items = List("Items");
        UnityEngine.Object.DestroyImmediate(items[0]);
        items[1].transform.localPosition.x = -7;
        new GameObject("Lamp").transform.SetParent(List("Markers")[0].transform, false);
    }

    static void Print()
    {
        Console.WriteLine(JsonUtility.ToJson(GameObject.all.Select(each => new
        {
            each.name, each.tag, at = each.transform.localPosition, group = each.transform.parent?.name, parts = each.parts.Select(part => part.GetType().Name),
            terrain = each.parts.OfType<Terrain>().Select(part => part.terrainData).Select(data => new
            {
                data.size, data.heights, data.solid, data.weights, trees = data.treeInstances.Select(tree => tree.position), layers = data.terrainLayers.Select(layer => layer.name),
            }).FirstOrDefault(),
        })));
    }

    static void Main(string[] next)
    {
        Tilegen_terrain_unity.Build();
        foreach (var path in next.SelectMany(Directory.GetFiles)) File.Copy(path, "Assets/level/" + Path.GetFileName(path), true);
        if (next.Length > 0) Work();
        Tilegen_terrain_unity.Build();
        Tilegen_terrain_unity.Build();
        Print();
    }
}
